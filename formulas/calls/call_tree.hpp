#pragma once

#include <ergon/bus/calls.hpp>

namespace ergon {

/// What some calls or samples cost. `CallBasis` says which of the members are known.
struct CallCost {
  std::int64_t calls = 0;
  std::int64_t samples = 0;
  std::int64_t ns = 0; ///< On the profile's clock, less the probe's cost.
  std::int64_t cpu_ns = 0;
  double joules = 0;

  CallCost& operator+=(const CallCost& other) {
    calls += other.calls;
    samples += other.samples;
    ns += other.ns;
    cpu_ns += other.cpu_ns;
    joules += other.joules;
    return *this;
  }

  bool operator==(const CallCost&) const = default;
};

/// CPU time leaves out waiting. Samples are always of CPU time.
enum class CallClock { wall, cpu };

/// What a profile's figures rest on.
struct CallBasis {
  bool sampled = false; ///< `samples` is known, and otherwise `calls`.
  bool has_time = true; ///< False for samples that have no weight, such as folded stacks.
  bool has_cpu = false;
  bool has_joules = false;
  CallClock clock = CallClock::wall;
  Mark marks = Mark::none;   ///< Of the joules: their source, and whether some ticks had none.
  std::int64_t probe_ns = 0; ///< What was subtracted for the probe.
  std::int64_t folded = 0;   ///< Calls and samples on paths past the limit, put in their caller.

  [[nodiscard]] Figure joules(const CallCost& cost) const {
    return has_joules ? Figure{cost.joules, marks} : Figure{};
  }

  /// What percentages and widths go by: time, or else samples.
  [[nodiscard]] std::int64_t weight(const CallCost& cost) const {
    return has_time ? cost.ns : cost.samples;
  }
};

/// These two outermost nodes have joules and nothing else, so that all sum to the target's.
inline constexpr std::string_view unexplained_name = "[no function]";
inline constexpr std::string_view probe_name = "[probe]";

/// One call path.
struct CallNode {
  std::uint32_t caller = 0;   ///< A position in `nodes`.
  std::uint32_t function = 0; ///< A position in `functions`.
  std::uint32_t depth = 0;
  CallCost self;  ///< Its `calls` are those that entered this path.
  CallCost total; ///< With all that lies beneath it.
};

/// A calling-context tree. It refers to nothing outside itself.
struct CallTree {
  CallBasis basis;

  /// No two have the same name and module. The first is the root's, and has no name.
  std::vector<Symbol> functions{1};

  /// Depth first, with the heavier of two callees first. The first is the root, at depth 0.
  std::vector<CallNode> nodes{1};

  [[nodiscard]] const CallCost& total() const { return nodes.front().total; }

  /// Returns a cost's weight as a percentage of the whole, or NaN if that is 0.
  [[nodiscard]] double percent(const CallCost& cost) const;

  /// Returns the share, from 0 to 1, of the samples' frames or of the calls that have no name.
  [[nodiscard]] double unnamed_share() const;
};

/// Fills in totals and depths, and orders the nodes, of a tree in which each node comes after its
/// caller. Paths that cost nothing are left out. Returns where each node went.
std::vector<std::uint32_t> arrange(CallTree& tree);

} // namespace ergon

#pragma once

#include <ergon/formulas/calls/path_index.hpp>

namespace ergon {

/// What the probe adds to each call, as in CallBatch.
struct ProbeCost {
  double inside_ns = 0;
  double outside_ns = 0;

  bool operator==(const ProbeCost&) const = default;
};

/// What one thread added to the calling-context tree in a stretch of time, as it was measured.
/// Slices add up, so a recording stores them beside the events, and reports seldom need those.
struct CallSlice {
  struct Node {
    std::uint32_t caller = 0;
    SymbolId symbol = 0;
    std::int64_t calls = 0;
    std::int64_t ns = 0; ///< Self time, like `cpu_ns`.
    std::int64_t cpu_ns = 0;

    bool operator==(const Node&) const = default;
  };

  std::vector<Node> nodes{1}; ///< The first stands for no call. Each comes after its caller.
  bool has_cpu = false;
  ProbeCost probe;
};

struct OpenCall {
  std::int64_t ts = 0;
  SymbolId symbol = 0;

  bool operator==(const OpenCall&) const = default;
};

/// Where a thread stands between two events.
struct CallPosition {
  std::int64_t ts = 0;
  std::int64_t cpu_ns = 0;
  std::vector<OpenCall> open; ///< Outermost first.
};

/// Turns a thread's events into slices. Clocks that run backwards are taken to stand still, and an
/// exit from no call is passed over.
class SliceBuilder {
public:
  /// Returns the slice of these events, which lasts until the next call, and moves `position` past
  /// them. `cpu_ns` has the CPU clock at each, or is empty.
  CallSlice& build(CallPosition& position, std::span<const CallEvent> events,
                   std::span<const std::int64_t> cpu_ns);

  /// Makes the latest slice go on, in the same call, until the clocks read this.
  void extend(CallPosition& position, std::int64_t ts, std::int64_t cpu_ns);

  /// When the calls ended that were open before the latest slice, innermost first.
  [[nodiscard]] const std::vector<std::int64_t>& exits() const { return exits_; }

private:
  template <bool with_cpu>
  void follow(CallPosition& position, std::span<const CallEvent> events,
              std::span<const std::int64_t> cpu_ns);
  std::uint32_t add_node(std::uint32_t caller, SymbolId symbol);

  CallSlice slice_;
  PathIndex index_;
  std::vector<std::int64_t> entered_; ///< By node: when its latest call began.
  std::vector<std::int64_t> exits_;
  std::uint32_t current_ = 0;
};

} // namespace ergon

#pragma once

#include <ergon/sensors/events/counter_source.hpp>

namespace ergon {

/// Which of a list of events perf can count with this process's privilege, and in which groups.
///
/// A group is read in one call, but runs only when all its members fit the CPU's counters at once.
/// So software events form one group, and hardware events several small ones that can take turns.
class CounterPlan {
public:
  struct Counter {
    std::size_t event = 0; ///< Its position in the list.
    Encoding encoding;
    std::size_t group = 0;
  };

  /// Plans the events for which `wanted` holds.
  CounterPlan(std::span<const Event> events, bool (*wanted)(const Event&), CounterSource& source);

  /// In the order of their events, so a group's leader comes before its members.
  [[nodiscard]] const std::vector<Counter>& counters() const { return counters_; }
  [[nodiscard]] std::size_t events() const { return outcomes_.size(); }
  [[nodiscard]] bool counts(std::size_t event) const { return outcomes_[event].counted; }

  /// Mark::user_only if kernel mode is left out.
  [[nodiscard]] Mark marks(std::size_t event) const { return outcomes_[event].marks; }

  /// Why a wanted event is not counted.
  [[nodiscard]] const std::string& problem(std::size_t event) const {
    return outcomes_[event].problem;
  }

private:
  struct Outcome {
    bool counted = false;
    Mark marks = Mark::none;
    std::string problem;
  };

  Outcome plan(std::size_t position, const Event& event, CounterSource& source);
  std::size_t group_for(const Encoding& encoding, bool hardware);

  std::vector<Counter> counters_;
  std::vector<Outcome> outcomes_;
  std::vector<std::pair<std::uint64_t, std::size_t>> groups_; ///< Each one's PMU and size.
};

/// Whether this machine and this process can count cycles.
[[nodiscard]] bool has_hardware_counters(const Roots& roots);

/// Cycles and instructions where they can be counted, and the software events that cost nothing.
[[nodiscard]] std::vector<std::string> default_events(bool hardware_counters);

} // namespace ergon

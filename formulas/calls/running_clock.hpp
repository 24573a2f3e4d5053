#pragma once

#include <ergon/formulas/calls/call_slice.hpp>
#include <ergon/formulas/threads/thread_tracker.hpp>

namespace ergon {

/// A thread's CPU clock, made from its Running rows.
class RunningClock {
public:
  /// Takes a Running row, in order of time. One that is open comes again later, and until then
  /// lasts to `now_ns`.
  void add(const StateRow& row, std::int64_t now_ns);

  /// Frees the rows before a time, which will not be asked about again.
  void forget_before(std::int64_t ns);

  [[nodiscard]] std::int64_t at(std::int64_t ns) const;

  /// Replaces `cpu_ns` with the clock at each event.
  void read(std::span<const CallEvent> events, std::vector<std::int64_t>& cpu_ns) const;

private:
  struct Turn {
    std::int64_t begin_ns;
    std::int64_t end_ns;
    std::int64_t earlier_ns; ///< The clock at its beginning.
  };
  using Turns = std::vector<Turn>;

  [[nodiscard]] Turns::const_iterator first_ending_after(std::int64_t ns) const;
  [[nodiscard]] std::int64_t reading(Turns::const_iterator turn, std::int64_t ns) const;

  Turns turns_;
  std::int64_t total_ns_ = 0;
  std::int64_t end_ns_ = std::numeric_limits<std::int64_t>::min();
};

} // namespace ergon

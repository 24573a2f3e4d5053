#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/call_traces/record_sorter.hpp>

#include <deque>
#include <limits>

namespace ergon::traces {

/// Turns sorted begins, ends and complete calls into entries and exits that nest.
///
/// An end closes the innermost open begin of its name, or of any name if it has none. Of calls that
/// start together the longer is the parent, and of equally long ones the first. A call that
/// outlasts its caller is cut at the caller's end.
class CallNester {
public:
  explicit CallNester(std::size_t tracks) : tracks_(tracks) {}

  /// Learns how long the begins last that start together with a complete call. Where a track has
  /// both kinds, all records must pass through this before they are added.
  void look_ahead(std::span<const CallRecord> records);
  void end_look_ahead();

  void add(std::span<const CallRecord> records);

  /// Exits the calls that ended before `now_ns`, and hands out each track's new events.
  [[nodiscard]] std::vector<std::pair<std::uint32_t, std::vector<CallEvent>>>
  take(std::int64_t now_ns);

  /// Counts what was repaired. Call it once, after the last `take`.
  void count(Diagnostics& diagnostics) const;

  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

private:
  struct Begin {
    SymbolId symbol;
    std::int64_t ts;
    std::size_t place; ///< In `open`, or while looking ahead in `tied_durations_`.
    std::uint64_t serial;
  };

  struct Call {
    std::int64_t start_ns;
    std::int64_t limit_ns; ///< Its own end or its caller's, whichever is first.
    std::uint64_t serial;  ///< That of its begin, or 0 for a complete call.
  };

  struct Track {
    std::vector<Begin> begins;
    std::vector<Call> open;
    std::vector<CallEvent> events;
    std::int64_t cut_ns = never; ///< When a begin was last closed without its end.
    bool busy = false;

    [[nodiscard]] std::optional<Begin> take_begin(SymbolId symbol);
    [[nodiscard]] bool holds(const Begin& begin) const;
    [[nodiscard]] std::int64_t limit_ns() const;
    void exit(std::int64_t ts);
    void exit_before(std::int64_t ts);
  };

  void add_tied(Track& track, std::span<const CallRecord> tied);
  void add_one(Track& track, const CallRecord& record);
  void enter(Track& track, const CallRecord& record);
  void end(Track& track, const CallRecord& record);

  std::vector<Track> tracks_;
  std::vector<std::uint32_t> busy_; ///< The tracks with new events, or with exits to come.
  std::deque<std::int64_t> tied_durations_;
  std::vector<const CallRecord*> waiting_;
  std::uint64_t serials_ = 0;
  std::uint64_t unmatched_ = 0;
  std::uint64_t overlapping_ = 0;
};

} // namespace ergon::traces

#pragma once

#include <ergon/bus/descriptor.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace ergon::traces {

/// One event of a trace of calls.
struct CallRecord {
  enum class Type : std::uint8_t { begin, end, complete, sample, counted };

  static constexpr std::uint32_t most_tracks = 1 << 24;

  CallRecord() = default;
  CallRecord(std::int64_t at_ns, std::int64_t size, std::uint32_t id, std::uint32_t thread,
             Type kind)
      : ts{at_ns}, amount{size}, what{id}, track{thread & (most_tracks - 1)}, type{kind} {}

  std::int64_t ts;
  std::int64_t amount; ///< A complete call's duration, a sample's CPU time, or the count.
  std::uint32_t what;  ///< A call's symbol, which an end may lack, or a sample's path.
  std::uint32_t track : 24;
  Type type;

  [[nodiscard]] bool ties_with(const CallRecord& other) const {
    return ts == other.ts && track == other.track;
  }
};

/// Sorts records by time and then track, stably. A call is often written when it ends, so a file's
/// last record can be its first in time, and no window would do. Instead, sorted runs go to a
/// temporary file and are merged.
class RecordSorter {
public:
  static constexpr std::size_t default_run = 1 << 19;

  explicit RecordSorter(std::size_t run_records = default_run) : run_records_{run_records} {}

  /// Throws an Error if the temporary file cannot be written.
  void add(const CallRecord& record) {
    if (held_.size() == run_records_) [[unlikely]]
      spill();
    held_.push_back(record);
  }

  void clear() { *this = RecordSorter{run_records_}; }

  /// Ends the adding, and starts reading from the first record. It may be called again.
  void rewind();

  /// Returns the next records, or none at the end. Ties stay together, up to 100,000 of them.
  [[nodiscard]] std::span<const CallRecord> next();

private:
  struct Run {
    std::size_t next = 0; ///< In the file, counted in records.
    std::size_t end = 0;
    std::vector<CallRecord> buffer;
    std::span<const CallRecord> rest;
  };

  void spill();
  bool refill(Run& run) const;

  std::size_t run_records_;
  std::vector<CallRecord> held_;
  Descriptor file_;
  std::size_t spilled_runs_ = 0;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  std::vector<CallRecord> merged_;
};

} // namespace ergon::traces

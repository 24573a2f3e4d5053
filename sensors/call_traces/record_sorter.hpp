#pragma once

#include <ergon/sensors/call_traces/spill_file.hpp>

#include <future>

namespace ergon::traces {

/// Sorts records by time and then track, stably. A call is often written when it ends, so a file's
/// last record can be its first in time, and no window would do. Instead, sorted runs go to a
/// temporary file and are merged. Another thread sorts and writes a run while the next one fills.
class RecordSorter {
public:
  static constexpr std::size_t default_run = 1 << 19;

  explicit RecordSorter(std::size_t run_records = default_run) : run_records_{run_records} {}

  /// This or `rewind` throws an Error if the temporary file cannot be written.
  void add(const CallRecord& record) {
    if (held_.size() == run_records_) [[unlikely]]
      spill();
    held_.push_back(record);
  }

  void clear() {
    await_spill();
    *this = RecordSorter{run_records_};
  }

  /// Ends the adding, and starts reading from the first record. It may be called again.
  void rewind();

  /// Returns the next records, or none at the end. Ties stay together, up to 100,000 of them.
  [[nodiscard]] std::span<const CallRecord> next();

private:
  struct Run {
    std::size_t next = 0; ///< Counted in blocks.
    std::size_t end = 0;
    std::vector<CallRecord> buffer;
    std::span<const CallRecord> rest;
  };

  void spill();
  std::vector<CallRecord> await_spill();
  bool refill(Run& run);

  std::size_t run_records_;
  std::vector<CallRecord> held_;
  SpillFile file_;
  std::vector<std::size_t> run_ends_;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  std::vector<CallRecord> merged_;
  /// Uses `file_` and `run_ends_`, and returns its emptied buffer. It is last, so it ends first.
  std::future<std::vector<CallRecord>> spilling_;
};

} // namespace ergon::traces

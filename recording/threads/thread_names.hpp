#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/bus/tid_table.hpp>
#include <ergon/recording/file/reader.hpp>

namespace ergon::recording {

/// Brings the tables `threads` and `thread_targets` up to date with a batch. A tid that is used
/// again after its thread has ended gets a new row.
void write_threads(Database& database, const SchedBatch& batch);

/// The same for calls and samples, where threads of different processes may have the same tid.
void write_threads(const Database& database, const CallBatch& batch);

struct RecordedThread {
  std::int64_t utid =
      0; ///< Unlike its tid, this is its alone. 0 if the recording does not list it.
  int tid = 0;
  int pid = 0; ///< 0 if unknown.
  std::string name;
  std::int64_t first_ns = -latest_ns; ///< From when its tid is its own.
  std::vector<Row> targets;
};

/// The names that a recording's scheduler events refer to.
class ThreadNames {
public:
  explicit ThreadNames(const Reader& reader);

  /// Returns the position of the thread that had a tid at a time, adding one if there is none.
  [[nodiscard]] std::size_t position_of(int tid, std::int64_t ns) {
    const auto* positions = positions_.find(tid);
    return positions != nullptr && positions->size() == 1 ? positions->front() : search(tid, ns);
  }

  [[nodiscard]] const RecordedThread& thread(std::size_t position) const {
    return threads_[position];
  }

  [[nodiscard]] std::span<const RecordedThread> threads() const { return threads_; }

  /// Empty for none.
  [[nodiscard]] std::string_view function(FunctionId id) const;

private:
  std::size_t search(int tid, std::int64_t ns);

  std::vector<RecordedThread> threads_;
  TidTable<std::vector<std::size_t>> positions_; ///< Oldest first.
  std::unordered_map<std::int64_t, std::string> functions_;
};

} // namespace ergon::recording

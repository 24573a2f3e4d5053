#pragma once

#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/recording/file/writer.hpp>
#include <ergon/recording/threads/event_codec.hpp>

namespace ergon::recording {

/// Writes the scheduler's events as blocks. Every so many events it also saves the tracker's state,
/// where a reader can start.
class EventWriter {
public:
  explicit EventWriter(Writer& writer, std::size_t block_events = most_block_events)
      : writer_{writer}, block_events_{block_events} {}

  void add(const SchedBatch& batch);

  /// Ends the block. One without events still says that nothing happened in its time.
  void flush();

private:
  void note_flags(const SchedBatch& batch);
  void note_functions(const SchedBatch& batch);
  void save_state();

  Writer& writer_;
  std::size_t block_events_;
  std::optional<TimeRange> range_; ///< Of the block under way, once there was a batch.
  std::vector<SchedEvent> events_;
  ThreadTracker tracker_;
  std::vector<StateRow> final_rows_;
  std::int64_t events_until_state_ = 0;
  ByteWriter bytes_;

  // A sensor that is restarted numbers its functions anew.
  std::shared_ptr<const std::vector<std::string>> batch_functions_;
  std::vector<FunctionId> recorded_ids_;
  std::unordered_map<std::string, FunctionId> ids_by_name_{{"", 0}};
};

} // namespace ergon::recording

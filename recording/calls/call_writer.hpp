#pragma once

#include <ergon/formulas/calls/call_slice.hpp>
#include <ergon/recording/file/bytes.hpp>
#include <ergon/recording/file/writer.hpp>

#include <map>

namespace ergon::recording {

/// Writes calls and samples. Each block of calls is of one thread, and can be read by itself. It
/// keeps no paths beyond a block, so its memory does not grow with the program's call tree.
class CallWriter {
public:
  /// Few enough that a query decodes little beyond its range.
  static constexpr std::size_t default_block_events = 32768;

  explicit CallWriter(Writer& writer, std::size_t block_events = default_block_events)
      : writer_{writer}, block_events_{block_events} {}

  /// Throws an Error if the batch breaks the rules of CallBatch in a way that cannot be stored.
  void add(const CallBatch& batch);

  /// Ends all blocks.
  void flush();

private:
  struct Thread {
    CallPosition position; ///< Before the waiting events.
    bool started = false;
    bool had_cpu = false;
    ThreadCalls waiting;
  };

  void add_names(const CallBatch& batch);
  void add_calls(const ThreadCalls& calls);
  void write_block(Thread& thread, std::span<const CallEvent> events,
                   std::span<const std::int64_t> cpu_ns);
  void write_waiting(Thread& thread);
  void flush_calls();
  void flush_samples();

  Writer& writer_;
  std::size_t block_events_;
  bool has_tables_ = false;
  std::int64_t symbols_ = 0;
  std::int64_t stacks_ = 0;
  ProbeCost probe_;
  std::map<std::pair<int, int>, Thread> threads_;
  std::size_t waiting_events_ = 0;
  std::vector<Sample> samples_;

  SliceBuilder builder_;
  ByteWriter bytes_;
  std::string room_;
  std::optional<Compressor> compressor_;
};

} // namespace ergon::recording

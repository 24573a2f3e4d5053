#pragma once

#include <ergon/sensors/probe/call_blocks.hpp>
#include <ergon/sensors/probe/probe_names.hpp>
#include <ergon/sensors/probe/stamp_clock.hpp>

#include <bitset>

namespace ergon {

/// Reads what the probe has written, and gives the memory back. Whatever bytes it finds, each
/// thread's events come out in order of time, with known symbols and no exit from no call.
class ArenaReader {
public:
  /// No kernel gives out ids from here on. Threads in other pid namespaces get these.
  static constexpr int tid_limit = 1 << 22;

  /// Writes the rules into an arena that is all zeros.
  ArenaReader(probe::Arena& arena, const CallSettings& settings, bool cycle_stamps);

  /// Reads all that there is. Threads that are found dead ended by `tick_ns`, if that is given.
  void drain(Diagnostics& diagnostics, std::optional<std::int64_t> tick_ns = {});

  /// Lets the probe fill some more chunks.
  void allow_more();

  /// Returns what has been read, up to a time. It leaves out the rows of the threads.
  [[nodiscard]] CallBatch cut(std::int64_t end_ns);

  /// How many events have been read and not cut.
  [[nodiscard]] std::size_t held() const { return held_; }

  [[nodiscard]] bool cpu_time() const { return cpu_time_; }
  [[nodiscard]] ProbeNames& names() { return names_; }
  [[nodiscard]] const StampClock& clock() const { return clock_; }

  std::shared_ptr<CallBlocks> blocks = std::make_shared<CallBlocks>();

private:
  static constexpr std::size_t no_block = SIZE_MAX;

  struct Thread {
    std::uint32_t stream = 0;
    ThreadInfo info;
    bool our_ids = true; ///< It is in our pid namespace.
    std::uint64_t begin_stamp = 0;
    std::uint32_t chunk = 0;
    std::uint32_t position = 0;
    std::uint32_t depth = 0;
    std::int64_t ts = 0;
    std::int64_t cpu_ns = 0;
    std::size_t block = no_block; ///< The position in `calls_` that it is filling.
  };

  [[nodiscard]] std::vector<Thread> find_new_threads();
  [[nodiscard]] bool claim_chunk(std::uint32_t chunk_plus_one, Thread& thread);
  void tell_name(Thread& thread);
  void read(Thread& thread, Diagnostics& diagnostics);
  template <bool WithCpu>
  void decode(Thread& thread, std::uint32_t used, Diagnostics& diagnostics);
  ThreadCalls& room_for(Thread& thread, std::size_t events);
  void close_down_to(Thread& thread, std::uint32_t depth);
  [[nodiscard]] bool has_ended(const Thread& thread, bool ask_kernel) const;
  void finish(Thread& thread, std::int64_t by_ns, Diagnostics& diagnostics);
  void take_counts(Diagnostics& diagnostics);

  probe::Arena& arena_;
  bool cpu_time_;
  ProbeNames names_;
  StampClock clock_;
  std::uint64_t pid_namespace_ = probe::own_pid_namespace();
  int foreign_threads_ = 0;
  std::unordered_map<int, Thread> threads_;
  std::bitset<probe::most_streams> streams_read_;
  std::bitset<probe::most_chunks> chunks_read_;
  std::vector<std::uint32_t> chunks_done_;
  std::vector<ThreadCalls> calls_;
  std::vector<ThreadInfo> infos_;
  std::size_t held_ = 0;
  std::int64_t cut_ns_ = clock_.now_ns();
};

} // namespace ergon

#pragma once

#include <ergon/sensors/samples/process_image.hpp>
#include <ergon/sensors/samples/sample_events.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

namespace ergon {

/// The rows that the counter sensor has given a process, and those for its children.
struct Placement {
  int pid = 0;
  RowsPtr rows;
  RowsPtr heirs;
};

/// Reads the kernel's records in order of time, keeps track of processes and threads by them, and
/// unwinds each sample where it lies in its ring. It serves one thread at a time.
class Collector {
public:
  Collector(const SampleSettings& settings, const Selection& selection, std::span<const int> cpus);

  /// Becomes readable when `drain` is due.
  [[nodiscard]] int descriptor() { return events_.rings().descriptor(); }

  /// Begins to sample these processes, at a time on CLOCK_MONOTONIC.
  void start(std::int64_t at_ns, const std::vector<Placement>& placements,
             Diagnostics& diagnostics);

  void drain(std::int64_t until_ns);

  /// Returns the samples up to a tick, of the processes that are in a target by then.
  [[nodiscard]] Harvest cut(std::int64_t at_ns, const std::vector<Placement>& placements,
                            bool last);

private:
  struct Member {
    Member(int pid, CodeFiles& files) : pid{pid}, image{pid, files} {}

    int pid;
    ProcessImage image;
    RowsPtr rows;
    RowsPtr heirs;
    std::int64_t changed_ns = 0; ///< Its latest fork, exec or renaming.
    bool outsider = false;       ///< It is in no target, so its samples are not even unwound.
    bool followed = false;
  };

  struct Thread {
    std::shared_ptr<Member> process;
    std::string name;
    std::uint64_t origin = 0; ///< A thread can inherit events and have its own. One set counts.
    bool followed = false;
    bool exited = false;
    bool gone = false;
    std::optional<ThreadInfo> told;
  };

  const std::shared_ptr<Member>& member(int pid);
  const std::shared_ptr<Thread>& thread(int pid, int tid);
  void take(PerfRecord record);
  void take_sample(PerfRecord record);
  void take_user_frames(PerfRecord& record, ProcessImage& image);
  void take_fork(PerfRecord record, std::int64_t ts);
  void take_name(PerfRecord record, std::int64_t ts);
  void take_mapping(PerfRecord record, std::int64_t ts);
  void count_lost(std::uint64_t all_so_far, Diagnostics& diagnostics);
  void place(const std::vector<Placement>& placements, std::int64_t at_ns,
             Diagnostics& diagnostics);
  void follow(Member& process, Diagnostics& diagnostics);
  void keep_wanted(CallBatch& batch, const std::vector<std::shared_ptr<Thread>>& sampled) const;
  void remark_on_short_lives(Harvest& harvest);
  void forget_ended();

  SampleEvents events_;
  bool want_all_;
  Procfs procfs_{"/proc"};
  CodeFiles files_;
  std::unordered_map<int, std::shared_ptr<Member>> members_;
  std::unordered_map<int, std::shared_ptr<Thread>> threads_;

  Harvest harvest_;
  std::vector<std::shared_ptr<Thread>> sampled_; ///< The thread of each sample in the harvest.
  std::vector<Place> frames_;
  std::int64_t shift_ns_; ///< From CLOCK_MONOTONIC to Unix time, as it was at the start.
  std::int64_t cut_ns_ = 0;
  std::uint64_t cuts_ = 0;
  std::uint64_t lost_announced_ = 0;
  std::uint64_t lost_counted_ = 0;
  std::uint64_t threads_ended_ = 0;
  std::uint64_t samples_kept_ = 0;
  bool told_of_short_lives_ = false;
};

} // namespace ergon

#pragma once

#include <ergon/bus/tid_table.hpp>
#include <ergon/sensors/sched/sched_source.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/sensors/tasks/row_sets.hpp>

namespace ergon {

/// Knows which threads belong to the targets. It keeps their events and drops all others, and takes
/// the state of a thread that was there before its events were from /proc.
class ThreadLedger {
public:
  ThreadLedger(const std::filesystem::path& procfs, FunctionNames& functions)
      : procfs_{procfs}, functions_{functions} {}

  /// Says that every thread is wanted, and not only those of the targets.
  void want_all() { want_all_ = true; }

  /// Call whenever a process has been given its rows.
  void place(const Process& process);

  /// Fills a batch, whose bounds are set, with what is wanted of a harvest. `shift_ns` takes the
  /// harvest's times to the batch's clock.
  void sift(SchedHarvest& harvest, std::int64_t shift_ns, SchedBatch& batch);

  /// Takes up the threads of the processes that have joined, as of the next batch's start.
  void adopt(SchedSource& source, Diagnostics& diagnostics);

  /// Has `adopt` look at every thread again, as it must after events were lost.
  void distrust() { distrusted_ = true; }

private:
  struct Member {
    RowsPtr rows;
    RowsPtr heirs;
    int threads = 0;
  };

  struct Thread {
    bool wanted = false;
    bool open = false;     ///< The batches so far leave it in some state.
    bool told = false;     ///< They say who it is.
    bool reported = false; ///< The source gives its events.
    bool exiting = false;
    int pid = 0;
    std::string name;
    RowsPtr rows;
  };

  Thread& thread(int tid);
  void set_process(Thread& thread, int pid);
  void take_note(const ThreadNote& note);
  void update_membership(SchedBatch& batch);
  void add_found(const SchedHarvest& harvest, SchedBatch& batch);
  bool admit(int tid, SchedBatch& batch);
  void tell(int tid, Thread& thread, SchedBatch& batch);
  bool keep(SchedEvent& event, SchedBatch& batch);
  bool keep_switch(SchedEvent& event, SchedBatch& batch);
  void forget_ended(SchedBatch& batch);
  void look_at(int tid, Thread& thread);

  Procfs procfs_;
  FunctionNames& functions_;
  std::unordered_map<int, Member> members_;
  RowSets row_sets_;
  TidTable<Thread> threads_;
  std::vector<int> joined_;       ///< Processes to adopt.
  std::vector<int> renamed_;      ///< Threads to tell of again.
  std::vector<int> ending_;       ///< Threads to forget after this batch,
  std::vector<int> ending_next_;  ///< and after the next, should their last switch not come.
  std::vector<SchedEvent> found_; ///< What /proc said, for the start of the next batch.
  bool want_all_ = false;
  bool placed_ = false;
  bool distrusted_ = false;
};

} // namespace ergon

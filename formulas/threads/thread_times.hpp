#pragma once

#include <ergon/bus/formula.hpp>
#include <ergon/formulas/threads/thread_tracker.hpp>

#include <map>

namespace ergon {

/// Adds the time that each row's threads spent in each group of states, from the frame's batches.
/// Running, runnable, sleeping, blocked and unknown add up to the time that its threads existed.
class ThreadTimes : public Formula {
public:
  ThreadTimes();

  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  enum Field : std::size_t { running, runnable, sleeping, blocked, io_wait, unknown, fields };
  using Tally = std::array<std::int64_t, fields>;

  struct Thread {
    RowsPtr rows;
    Tally tally{};
    std::int64_t credited_ns = 0;
    bool in_gap = false; ///< Its latest row was given up.
  };

  void take(const SchedBatch& batch);
  void credit(const StateRow& row, std::int64_t end_ns, const SchedBatch& batch);
  void credit_final(const StateRow& row, const SchedBatch& batch);
  void gather(std::span<const StateRow> pending);
  std::vector<Tally> sum_by_row(const Frame& frame);

  std::array<ColumnPtr, fields> columns_;
  ColumnPtr threads_column_;
  ThreadTracker tracker_;
  ThreadTracker::Counts counted_;
  std::vector<StateRow> final_rows_;
  TidTable<Thread> threads_;
  std::vector<int> ended_;
  std::map<RowsPtr, Tally> tallies_;
  RowsPtr placed_rows_;
  std::map<std::pair<Kind, std::string_view>, std::size_t> places_;
};

} // namespace ergon

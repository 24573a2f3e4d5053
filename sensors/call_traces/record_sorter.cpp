#include <ergon/sensors/call_traces/record_sorter.hpp>

#include <algorithm>
#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>

namespace ergon::traces {

namespace {

constexpr auto sorts_before = [](const CallRecord& one, const CallRecord& other) {
  return one.ts != other.ts ? one.ts < other.ts : one.track < other.track;
};

void sort_run(std::vector<CallRecord>& records) {
  if (!std::ranges::is_sorted(records, sorts_before))
    boost::sort::flat_stable_sort(records.begin(), records.end(), sorts_before);
}

/// Of two runs that tie, the one that was added first comes first.
constexpr auto merges_later = [](const auto* one, const auto* other) {
  const auto& head = one->rest.front();
  return head.ties_with(other->rest.front()) ? one > other
                                             : sorts_before(other->rest.front(), head);
};

} // namespace

std::vector<CallRecord> RecordSorter::await_spill() {
  return spilling_.valid() ? spilling_.get() : std::vector<CallRecord>{};
}

void RecordSorter::spill() {
  spilling_ = std::async([this, run = std::exchange(held_, await_spill())]() mutable {
    sort_run(run);
    file_.write(run);
    run_ends_.push_back(file_.blocks());
    run.clear();
    return std::move(run);
  });
  held_.reserve(run_records_);
}

bool RecordSorter::refill(Run& run) {
  if (run.next == run.end)
    return false;
  file_.read(run.next++, run.buffer);
  run.rest = run.buffer;
  return true;
}

void RecordSorter::rewind() {
  sort_run(held_);
  await_spill();
  runs_.assign(run_ends_.size() + 1, {});
  for (std::size_t index = 0; index < run_ends_.size(); ++index) {
    runs_[index] = {index == 0 ? 0 : run_ends_[index - 1], run_ends_[index]};
    refill(runs_[index]);
  }
  runs_.back().rest = held_;
  heap_.clear();
  for (auto& run : runs_)
    if (!run.rest.empty())
      heap_.push_back(&run);
  std::ranges::make_heap(heap_, merges_later);
}

std::span<const CallRecord> RecordSorter::next() {
  constexpr std::size_t usual = 1 << 15;
  constexpr std::size_t most = 4 * usual;
  const auto wanted = [this](const CallRecord& record) {
    return merged_.size() < usual || (merged_.size() < most && record.ties_with(merged_.back()));
  };
  merged_.clear();
  while (!heap_.empty() && wanted(heap_.front()->rest.front())) {
    std::ranges::pop_heap(heap_, merges_later);
    auto* run = heap_.back();
    heap_.pop_back();
    // Runs overlap little, so one of them usually leads for a long time.
    bool more = true;
    do {
      merged_.push_back(run->rest.front());
      run->rest = run->rest.subspan(1);
      more = !run->rest.empty() || refill(*run);
    } while (more && wanted(run->rest.front()) &&
             (heap_.empty() || merges_later(heap_.front(), run)));
    if (more) {
      heap_.push_back(run);
      std::ranges::push_heap(heap_, merges_later);
    }
  }
  return merged_;
}

} // namespace ergon::traces

#include <ergon/sensors/call_traces/record_sorter.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>
#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>
#include <fcntl.h>

namespace ergon::traces {

namespace {

constexpr auto sorts_before = [](const CallRecord& one, const CallRecord& other) {
  return one.ts != other.ts ? one.ts < other.ts : one.track < other.track;
};

void sort_run(std::vector<CallRecord>& records) {
  if (!std::ranges::is_sorted(records, sorts_before))
    boost::sort::flat_stable_sort(records.begin(), records.end(), sorts_before);
}

/// /tmp is often in memory.
std::string spill_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void fail_to_spill() {
  const int cause = errno;
  throw Error{with_errno("cannot sort the trace in " + spill_folder(), cause) +
              "; set TMPDIR to a folder with room"};
}

} // namespace

void RecordSorter::spill() {
  if (!file_) {
    auto name = spill_folder() + "/ergon-XXXXXX";
    file_ = Descriptor{::mkostemp(name.data(), O_CLOEXEC)};
    if (!file_)
      fail_to_spill();
    ::unlink(name.c_str());
  }
  sort_run(held_);
  for (auto bytes = std::as_bytes(std::span{held_}); !bytes.empty();) {
    const auto size = ::write(file_.number(), bytes.data(), bytes.size());
    if (size < 0)
      fail_to_spill();
    bytes = bytes.subspan(static_cast<std::size_t>(size));
  }
  ++spilled_runs_;
  held_.clear();
}

bool RecordSorter::refill(Run& run) const {
  constexpr std::size_t buffered = 2048;
  run.buffer.resize(std::min(buffered, run.end - run.next));
  run.rest = run.buffer;
  const auto size = run.rest.size_bytes();
  if (size > 0 &&
      ::pread(file_.number(), run.buffer.data(), size,
              static_cast<off_t>(run.next * sizeof(CallRecord))) != static_cast<ssize_t>(size))
    fail_to_spill();
  run.next += run.buffer.size();
  return size > 0;
}

namespace {

/// Of two runs that tie, the one that was added first comes first.
constexpr auto merges_later = [](const auto* one, const auto* other) {
  const auto& head = one->rest.front();
  return head.ties_with(other->rest.front()) ? one > other
                                             : sorts_before(other->rest.front(), head);
};

} // namespace

void RecordSorter::rewind() {
  sort_run(held_);
  runs_.assign(spilled_runs_ + 1, {});
  for (std::size_t index = 0; index < spilled_runs_; ++index) {
    runs_[index] = {index * run_records_, (index + 1) * run_records_};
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

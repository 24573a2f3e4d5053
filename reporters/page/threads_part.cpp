#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/thread_names.hpp>
#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/page/lane.hpp>
#include <ergon/reporters/page/parts.hpp>
#include <ergon/reporters/reports/thread_summary.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <map>

namespace ergon::page {

using namespace recording;

namespace {

constexpr std::size_t most_lanes = 4000;
constexpr std::size_t room_of_lanes = 540'000;
constexpr std::size_t most_wait_functions = 2000;

/// No thread has more states than this: each turn on a CPU comes after a wait and a waking.
std::size_t states_at_most(const ThreadTotals& thread) {
  return static_cast<std::size_t>(2 * thread.switches + thread.wakeups.value_or(thread.switches)) +
         4;
}

/// Numbers things from 1 as they are first seen. Those past the limit get 0.
class Numbering {
public:
  explicit Numbering(std::size_t most) : most_{most} {}

  std::int32_t of(std::size_t thing) {
    if (const auto found = numbers_.find(thing); found != numbers_.end())
      return found->second;
    if (things_.size() >= most_)
      return 0;
    things_.push_back(thing);
    return numbers_[thing] = static_cast<std::int32_t>(things_.size());
  }

  [[nodiscard]] const std::vector<std::size_t>& things() const { return things_; }

private:
  std::size_t most_;
  std::unordered_map<std::size_t, std::int32_t> numbers_;
  std::vector<std::size_t> things_;
};

class ThreadsPart {
public:
  ThreadsPart(const Scope& scope, const ThreadSummary& summary);

  void play();
  [[nodiscard]] std::string json();

private:
  static constexpr int no_lane = -1;

  void take(const StateRow& row);
  [[nodiscard]] int lane_of(std::size_t position);
  [[nodiscard]] std::int32_t detail_of(const StateRow& row);
  [[nodiscard]] std::string lane_json(std::size_t lane, Mark& marks_seen) const;

  const Scope& scope_;
  const ThreadSummary& summary_;
  ThreadNames names_{scope_.reader};
  std::vector<Lane> lanes_;
  std::map<std::pair<std::int64_t, std::int64_t>, int> lanes_by_ids_; ///< By tid and utid.
  std::vector<int> lanes_by_position_;
  Numbering wakers_{2 * most_lanes};
  Numbering functions_{most_wait_functions};
};

ThreadsPart::ThreadsPart(const Scope& scope, const ThreadSummary& summary)
    : scope_{scope}, summary_{summary} {
  std::vector<std::size_t> needs;
  for (const auto& thread :
       std::span{summary.threads}.first(std::min(most_lanes, summary.threads.size()))) {
    lanes_by_ids_[{thread.tid.value_or(0), thread.utid}] = static_cast<int>(needs.size());
    needs.push_back(states_at_most(thread));
  }
  const auto room = fair_room(needs, room_of_lanes);
  for (const auto need : needs)
    lanes_.emplace_back(std::min(need, room));
}

void ThreadsPart::play() {
  const Segments segments{scope_.reader};
  StatePlayer player{segments, summary_.range.first_ns};
  player.play_until(summary_.range.last_ns, [this](std::span<const StateRow> rows) {
    // Nothing says how long a row lasted that was given up.
    for (const auto& row : rows)
      if (row.dur >= 0)
        take(row);
  });
  for (const auto& row : player.pending())
    take(row);
}

void ThreadsPart::take(const StateRow& row) {
  const auto [first_ns, last_ns] = summary_.range;
  const auto start_ns = std::max(row.ts, first_ns);
  const auto end_ns = row.dur < 0 ? last_ns : std::min(row.ts + row.dur, last_ns);
  if (end_ns < start_ns || group_of(row.state) == StateGroup::ended)
    return;
  if (const int lane = lane_of(names_.position_of(row.tid, row.ts)); lane != no_lane)
    lanes_[static_cast<std::size_t>(lane)].add(
        start_ns - scope_.origin_ns, end_ns - scope_.origin_ns, row.state, detail_of(row));
}

int ThreadsPart::lane_of(std::size_t position) {
  while (lanes_by_position_.size() <= position) {
    const auto& thread = names_.thread(lanes_by_position_.size());
    const auto found = lanes_by_ids_.find({thread.tid, thread.utid});
    lanes_by_position_.push_back(found == lanes_by_ids_.end() ? no_lane : found->second);
  }
  return lanes_by_position_[position];
}

std::int32_t ThreadsPart::detail_of(const StateRow& row) {
  if (row.state == ThreadState::running)
    return row.cpu + 1;
  if (group_of(row.state) == StateGroup::runnable)
    return row.waker_tid == unknown_tid || row.ts < summary_.range.first_ns
               ? 0
               : wakers_.of(names_.position_of(row.waker_tid, row.ts));
  const auto function =
      row.blocked_function == 0 ? 0 : functions_.of(static_cast<std::size_t>(row.blocked_function));
  return 2 * function + (row.io_wait == IoWait::yes ? 1 : 0);
}

std::string ThreadsPart::lane_json(std::size_t lane, Mark& marks_seen) const {
  static const Field joules{make_column({Section::field, "joules", "J"}), "joules", Shown::amount};
  const auto& thread = summary_.threads[lane];
  const auto marks = shown_marks(joules, thread.joules);
  marks_seen |= marks;
  const auto width = name_width(lanes_.size(), 120'000);
  const auto* waker = thread.wakers.empty() ? nullptr : &thread.wakers.front();
  return object_of(
      {{"name", text_of(thread.name, width)},
       {"tid", integer_of(thread.tid)},
       {"app", text_of((thread.kind == Kind::pid ? "pid " : "") +
                           exports::public_name({thread.kind, thread.application}),
                       width)},
       {"ns", array_of(std::array{integer_of(thread.running_ns), integer_of(thread.runnable_ns),
                                  integer_of(thread.sleeping_ns), integer_of(thread.blocked_ns),
                                  integer_of(thread.off_cpu_ns)})},
       {"joules", number_of(thread.joules.value, 7)},
       {"signs", text_of(signs_of(marks))},
       {"wakeups", integer_of(thread.wakeups)},
       {"p99", integer_of(thread.latency_p99_ns)},
       {"p99Signs", text_of(signs_of(thread.latency_estimated ? Mark::estimated : Mark::none))},
       {"waker", waker == nullptr ? "null"
                                  : object_of({{"name", text_of(waker->name, width)},
                                               {"tid", integer_of(waker->tid)}})},
       {"grain", integer_of(lanes_[lane].grain_ns())},
       {"pieces", lanes_[lane].packed().json()}});
}

std::string ThreadsPart::json() {
  std::vector<std::string> lanes, wakers, functions, states;
  auto marks = Mark::none;
  lanes.reserve(lanes_.size());
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
    lanes.push_back(lane_json(lane, marks));
  for (const auto position : wakers_.things()) {
    const auto& thread = names_.thread(position);
    const int lane = lane_of(position);
    wakers.push_back(lane != no_lane ? integer_of(lane)
                                     : object_of({{"name", text_of(thread.name, 32)},
                                                  {"tid", integer_of(thread.tid)}}));
  }
  for (const auto function : functions_.things())
    functions.push_back(text_of(names_.function(static_cast<FunctionId>(function)), 64));
  for (int number = 0; number <= static_cast<int>(ThreadState::off_cpu); ++number) {
    const auto state = static_cast<ThreadState>(number);
    states.push_back(object_of({{"letters", text_of(to_string(state))},
                                {"group", integer_of(static_cast<int>(group_of(state)))}}));
  }
  return object_of({{"count", count_of(summary_.threads.size())},
                    {"switchesOnly", truth_of(summary_.switches_only)},
                    {"legend", legend_json(marks)},
                    {"states", array_of(states)},
                    {"functions", array_of(functions)},
                    {"wakers", array_of(wakers)},
                    {"lanes", array_of(lanes)}});
}

} // namespace

std::optional<std::string> threads_part(const Scope& scope) {
  const auto extent = scope.reader.extent(streams::scheduling);
  if (!extent || extent->first_ns > scope.range.last_ns || extent->last_ns < scope.range.first_ns)
    return std::nullopt;
  const auto summary = summarise_threads(scope.reader, scope.range, 1);
  if (summary.threads.empty())
    return std::nullopt;
  ThreadsPart part{scope, summary};
  part.play();
  return part.json();
}

} // namespace ergon::page

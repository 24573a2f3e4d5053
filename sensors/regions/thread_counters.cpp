#include <ergon/sensors/regions/thread_counters.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace ergon {

namespace {

CounterPlan plan_for_thread(std::span<const Event> events, CounterSource& source) {
  CounterPlan all{events, [](const Event&) { return true; }, source};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const bool second_group = events[i].hardware && all.counts(i);
    const bool untrue = events[i].usage.any() && (!all.counts(i) || all.marks(i) != Mark::none);
    if (second_group || untrue)
      return {events, [](const Event& event) { return event.usage.none(); }, source};
  }
  return all;
}

} // namespace

ThreadPlan::ThreadPlan(std::vector<Event> events, std::shared_ptr<CounterSource> source,
                       Diagnostics& diagnostics)
    : events_{std::move(events)}, source_{std::move(source)},
      perf_{plan_for_thread(events_, *source_)} {
  for (std::size_t i = 0; i < events_.size(); ++i)
    if (!perf_.counts(i) && events_[i].usage.none())
      diagnostics.notice(
          fmt::format("{} is not counted: {}", printable(events_[i].name), perf_.problem(i)));
}

ThreadCounters::ThreadCounters(const ThreadPlan& plan, Diagnostics& diagnostics)
    : receive_{[this](std::size_t event, int /*core*/, Figure count) {
        totals_.counts[event].add(count);
      }} {
  if (!plan.perf_.counters().empty())
    perf_.emplace(plan.perf_, *plan.source_, CounterSet::Placement{{::gettid()}});
  if (perf_ && perf_->error() != 0) {
    diagnostics.count(Anomaly::counter_opens_failed, 1);
    diagnostics.notice("a thread's counters did not open: " + explain_open_failure(perf_->error()));
    perf_.reset();
  }
  for (std::size_t event = 0; event < plan.events_.size(); ++event) {
    const bool by_perf = perf_ && plan.perf_.counts(event);
    if (const auto fields = plan.events_[event].usage; !by_perf && fields.any())
      from_usage_.push_back({event, fields});
    else if (!by_perf)
      constant_steps_.emplace_back(event, Figure{});
    else if (const auto marks = plan.perf_.marks(event); marks != Mark::none)
      constant_steps_.emplace_back(event, Figure{0, marks});
  }
}

const Odometers& ThreadCounters::read() {
  const double ran_ns = perf_ ? perf_->read(receive_) : read_thread_clock();
  totals_.cpu_seconds.add({ran_ns * 1e-9});
  if (!from_usage_.empty())
    read_usage(ran_ns);
  for (const auto& [event, step] : constant_steps_)
    totals_.counts[event].add(step);
  return totals_;
}

// The CPU time in getrusage can be a scheduler tick old.
double ThreadCounters::read_thread_clock() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  const std::int64_t now_ns = now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
  return static_cast<double>(now_ns - std::exchange(thread_clock_ns_, now_ns));
}

void ThreadCounters::read_usage(double ran_ns) {
  constexpr double block_bytes = 512;
  rusage used;
  ::getrusage(RUSAGE_THREAD, &used);
  usage::Amounts now;
  now[usage::cpu_ns] = usage_[usage::cpu_ns] + ran_ns;
  now[usage::switches] = static_cast<double>(used.ru_nvcsw + used.ru_nivcsw);
  now[usage::minor_faults] = static_cast<double>(used.ru_minflt);
  now[usage::major_faults] = static_cast<double>(used.ru_majflt);
  now[usage::read_bytes] = static_cast<double>(used.ru_inblock) * block_bytes;
  now[usage::write_bytes] = static_cast<double>(used.ru_oublock) * block_bytes;
  for (const auto& [event, fields] : from_usage_)
    totals_.counts[event].add({usage::sum(now, fields) - usage::sum(usage_, fields)});
  usage_ = now;
}

} // namespace ergon

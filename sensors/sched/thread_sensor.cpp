#include <ergon/sensors/sched/thread_sensor.hpp>

#include <ergon/sensors/system/clocks.hpp>

#include <algorithm>

namespace ergon {

namespace {

CountingSetup with_threads(CountingSetup setup, ThreadLedger& ledger) {
  setup.on_placed = [&ledger, also = setup.on_placed](const Process& process) {
    ledger.place(process);
    if (also)
      also(process);
  };
  setup.sched_programs = true;
  return setup;
}

} // namespace

ThreadSensor::ThreadSensor(CountingSetup setup, std::string_view backend)
    : setup_{std::move(setup)}, ledger_{setup_.roots.procfs, functions_},
      counters_{with_threads(setup_, ledger_), backend}, shift_ns_{unix_less_monotonic_ns()} {
  Procfs{setup_.roots.procfs}.require_live("--threads");
  readable_.add(counters_.descriptor());
}

void ThreadSensor::open_source(const Selection& selection, Diagnostics& diagnostics) {
  const bool all = selection.targets.empty() ||
                   std::ranges::count(selection.targets, Kind::machine, &Target::kind) > 0;
  if (auto* programs = backend().bpf_programs()) {
    whole_machine_ = all;
    source_ = make_bpf_sched_source(programs, all, functions_, diagnostics);
    return;
  }
  std::vector<int> cpus;
  cpus.reserve(setup_.topology.cpus.size());
  for (const auto& cpu : setup_.topology.cpus)
    cpus.push_back(cpu.id);
  source_ = make_perf_sched_source(cpus);
  diagnostics.notice(
      "without the bpf back end, threads are only seen to run or be preempted: "
      "sleeping, blocking, I/O wait, wakers and the wait after a waking are unknown; "
      "run with sudo for those");
}

void ThreadSensor::start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) {
  open_source(selection, diagnostics);
  readable_.add(source_->descriptor());
  if (whole_machine_)
    ledger_.want_all();
  counters_.start(monitor, selection, diagnostics);
}

void ThreadSensor::cut_batch(std::int64_t until_ns, Diagnostics& diagnostics) {
  until_ns = std::max(until_ns, cut_ns_);
  harvest_.events.clear();
  harvest_ = {.events = std::move(harvest_.events)};
  source_->drain(until_ns, harvest_, diagnostics);
  // What came before the first tick says who the threads are, and /proc says the rest.
  const bool early = cut_ns_ < 0;
  if (early)
    harvest_ = {.notes = std::move(harvest_.notes)};
  SchedBatch batch{.begin_ns = cut_ns_ + shift_ns_,
                   .end_ns = until_ns + shift_ns_,
                   .functions = functions_.all(),
                   .whole_machine = whole_machine_,
                   .switches_only = source_->switches_only()};
  ledger_.sift(harvest_, shift_ns_, batch);
  if (early)
    return;
  cut_ns_ = until_ns;
  batches_.push_back(std::make_shared<const SchedBatch>(std::move(batch)));
  if (const auto lost = harvest_.lost + drop_excess_events(batches_); lost > 0) {
    diagnostics.count(Anomaly::sched_events_lost, lost);
    diagnostics.notice(harvest_.lost > 0
                           ? "scheduler events were lost, because they came faster than Ergon got "
                             "to read them; give it a higher priority, or fewer targets"
                           : "scheduler events were lost, because one tick cannot hold so many; "
                             "use a shorter interval");
    ledger_.distrust();
  }
}

void ThreadSensor::poll(Diagnostics& diagnostics) {
  // Another CPU may have read the clock for an event that it has yet to write.
  constexpr std::int64_t writing_ns = 200'000;
  const auto until_ns = monotonic_ns() - writing_ns;
  // This comes first, so that the processes of all the events have their rows.
  if (counters_.descriptor() >= 0)
    counters_.poll(diagnostics);
  cut_batch(until_ns, diagnostics);
}

void ThreadSensor::read(const Tick& tick, Diagnostics& diagnostics) {
  // The batches end where the tick does, so that they cover just its interval.
  const auto until_ns = std::min(tick.time_ns - unix_less_monotonic_ns(), monotonic_ns());
  counters_.read(tick, diagnostics);
  cut_batch(until_ns, diagnostics);
  cut_ns_ = std::max(cut_ns_, until_ns);
  if (tick.phase != Phase::last)
    ledger_.adopt(*source_, diagnostics);
}

void ThreadSensor::fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) {
  counters_.fill(monitor, frame, diagnostics);
  frame.scheduling = std::exchange(batches_, {});
}

} // namespace ergon

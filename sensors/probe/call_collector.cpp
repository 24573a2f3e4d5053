#include <ergon/sensors/probe/call_collector.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

// An event takes 16 bytes. Small ticks start the reporters early, and bring blocks back for reuse
// before fresh pages are needed.
constexpr std::size_t events_per_tick = 256 << 10;
constexpr std::size_t most_events_waiting = 2 << 20;
constexpr std::size_t most_events_ever = 12 << 20;

} // namespace

CallCollector::CallCollector(const CallSettings& settings)
    : reader_{server_.arena(), settings, StampClock::cycles_usable()} {}

void CallCollector::start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics,
                          std::function<void()> hurry) {
  if (monitor_ == monitor)
    return;
  if (monitor_)
    throw UsageError{"a call probe serves one monitor; make another for this one"};
  monitor_ = monitor;
  diagnostics_ = &diagnostics;
  hurry_ = std::move(hurry);
  scheduled_ = selection.threads;
  if (!scheduled_ && !reader_.cpu_time())
    diagnostics.notice("functions get no joules, since the scheduler's events are closed to this "
                       "user; add --cpu-time, or run with sudo");
  const auto program = std::ranges::find_if(selection.targets, &Target::pid);
  if (program != selection.targets.end() && selection.by == Split::none)
    usual_rows_ = std::make_shared<const std::vector<Row>>(1, Row{program->kind, program->name});
  worker_.emplace(0, [this](const StopSignal& /*stop*/) { work(); });
}

/// Returns whether the program may go on.
bool CallCollector::collect() {
  const auto waiting = [this] { return reader_.held() + reader_.blocks->under_way(); };
  reader_.names().answer_questions(*diagnostics_);
  // Only a program that ignores its allowance gets this far.
  if (waiting() > most_events_ever)
    return false;
  reader_.drain(*diagnostics_);
  // Batches that stay away for this long are ones that a reporter has chosen to keep.
  constexpr std::int64_t kept_ns = 5'000'000'000;
  const auto now_ns = reader_.clock().now_ns();
  if (waiting() > most_events_waiting && now_ns - flowing_ns_ > kept_ns)
    reader_.blocks = std::make_shared<CallBlocks>();
  if (waiting() > most_events_waiting)
    return false;
  flowing_ns_ = now_ns;
  reader_.allow_more();
  return true;
}

void CallCollector::work() {
  auto& bell = server_.arena().bell;
  bell = 0;
  bool flowing = false;
  try {
    std::unique_lock lock{mutex_};
    flowing = collect();
    const bool hurries = reader_.held() >= events_per_tick && !std::exchange(hurried_, true);
    lock.unlock();
    if (hurries)
      hurry_();
  } catch (const std::exception& error) {
    diagnostics_->count(Anomaly::calls_lost, 1);
    diagnostics_->notice(fmt::format("calls are no longer recorded: {}", error.what()));
    server_.arena().closed = true;
  }
  probe::sleep_while(bell, 0, flowing ? 10 : 2);
}

void CallCollector::place_threads(CallBatch& batch) const {
  // The scheduler's batches know better, having seen each thread renamed and put in its rows.
  if (scheduled_)
    std::erase_if(batch.threads,
                  [](const ThreadInfo& thread) { return thread.tid < ArenaReader::tid_limit; });
  for (auto& thread : batch.threads)
    thread.rows = usual_rows_;
}

void CallCollector::explain_result() {
  server_.settle();
  if (server_.failed())
    diagnostics_->notice("the calls of some processes are missing, since they could not map the "
                         "probe's memory; raise `ulimit -v`");
  if (!server_.loaded())
    diagnostics_->notice("no calls were recorded, since the program did not load the probe: it is "
                         "linked statically, set-user-ID, or for another architecture; link it "
                         "dynamically, or use --samples");
  else if (!server_.attached())
    diagnostics_->notice(
        "no calls were recorded: build the program with -finstrument-functions "
        "or with scopes from <ergon/scope.h>, link it dynamically, and start it in "
        "Ergon's environment and network namespace; or use --samples, which takes "
        "any program");
  else
    for (const auto& pattern : reader_.names().filter().idle_patterns())
      diagnostics_->notice(
          fmt::format("'{}' matches no function or scope that the program called; a name has its "
                      "namespace and class, for which * can stand",
                      printable(pattern)));
}

void CallCollector::fill(Frame& frame) {
  const std::lock_guard lock{mutex_};
  const auto end_ns = reader_.clock().steadied(frame.tick.time_ns);
  if (frame.tick.phase == Phase::baseline)
    return;
  const bool last = frame.tick.phase == Phase::last;
  if (reader_.held() + reader_.blocks->under_way() <= most_events_ever || last)
    reader_.drain(*diagnostics_, end_ns);
  // A thread can be found dead after the last tick's time, and no batch follows for its exits.
  auto batch = reader_.cut(last ? std::max(end_ns, reader_.clock().now_ns()) : end_ns);
  hurried_ = false;
  place_threads(batch);
  frame.calls.push_back(reader_.blocks->send(std::move(batch)));
  if (last)
    explain_result();
}

void CallCollector::stop(MonitorId monitor) {
  if (monitor_ == monitor)
    close();
}

void CallCollector::close() {
  server_.arena().closed = true;
  probe::ring(server_.arena());
  worker_.reset();
}

} // namespace ergon

#include <ergon/sensors/samples/sampler.hpp>

#include <ergon/sensors/energy/worker.hpp>
#include <ergon/sensors/samples/collector.hpp>
#include <ergon/sensors/samples/namer.hpp>
#include <ergon/sensors/system/clocks.hpp>
#include <ergon/sensors/tasks/row_sets.hpp>

#include <condition_variable>
#include <deque>
#include <poll.h>
#include <sys/eventfd.h>

namespace ergon {

namespace {

/// What may wait for its names, in samples and frames: some 250 MB.
constexpr std::size_t most_unnamed_backlog = 3 << 20;

std::size_t weight_of(const Harvest& harvest) {
  return harvest.batch.samples.size() + harvest.places.nodes().size();
}

} // namespace

struct Sampler::State {
  /// One tick, on its way from its time to its batch.
  struct Cut {
    enum class Stage { due, unwound, named };

    std::uint64_t serial = 0; ///< As its frame has it.
    std::int64_t at_ns = 0;   ///< On CLOCK_MONOTONIC.
    bool last = false;
    std::vector<Placement> placements;
    Harvest harvest;
    Stage stage = Stage::due;
  };

  State(const SampleSettings& settings, const Selection& selection, std::span<const int> cpus)
      : collector{std::in_place, settings, selection, cpus}, namer{search_for(settings)} {}

  ~State() {
    std::unique_lock lock{mutex};
    stopping = true;
    lock.unlock();
    changed.notify_all();
  }

  DebugSearch search_for(const SampleSettings& settings) {
    DebugSearch search{.debuginfod = settings.debuginfod,
                       .cancelled = [this] { return stopping.load(); }};
    for (const auto& folder : settings.debug_folders)
      search.folders.push_back(std::filesystem::absolute(folder));
    return search;
  }

  /// Needs the mutex. Cuts stay in place until they are delivered.
  Cut* first_at(Cut::Stage stage) {
    const auto found = std::ranges::find(cuts, stage, &Cut::stage);
    return found != cuts.end() ? &*found : nullptr;
  }

  /// Runs a step of one of the two threads. After a failure both only wait to be stopped.
  void guard(const StopSignal& stop, void (State::*step)(const StopSignal&)) {
    try {
      (this->*step)(stop);
    } catch (const std::exception& error) {
      std::unique_lock lock{mutex};
      failure = error.what();
      changed.notify_all();
      changed.wait(lock, [this] { return stopping.load(); });
    }
  }

  void collect(const StopSignal& stop) {
    // Even a process that hardly runs has its files opened this soon.
    constexpr int longest_wait_ms = 100;
    std::array<pollfd, 3> watched{{{stop.descriptor(), POLLIN},
                                   {wake.number(), POLLIN},
                                   {collector ? collector->descriptor() : -1, POLLIN}}};
    ::poll(watched.data(), watched.size(), collector ? longest_wait_ms : -1);
    if (eventfd_t ignored = 0; watched[1].revents != 0)
      ::eventfd_read(wake.number(), &ignored);
    // This time is taken first, so that no drain runs far past a tick that is due.
    const auto now_ns = monotonic_ns();
    while (collector && cut_next())
      continue;
    if (collector)
      collector->drain(now_ns);
  }

  bool cut_next() {
    std::unique_lock lock{mutex};
    auto* cut = first_at(Cut::Stage::due);
    lock.unlock();
    if (cut == nullptr)
      return false;
    auto harvest = collector->cut(cut->at_ns, cut->placements, cut->last);
    const bool last = cut->last;
    lock.lock();
    if (backlog > most_unnamed_backlog) {
      harvest.remarks.count(Anomaly::samples_lost, harvest.batch.samples.size());
      harvest.remarks.notice("samples were lost, because finding their names took too long");
      harvest.batch.samples = {};
      harvest.places = {};
    }
    backlog += weight_of(harvest);
    cut->harvest = std::move(harvest);
    cut->stage = Cut::Stage::unwound;
    lock.unlock();
    changed.notify_all();
    if (last)
      collector.reset();
    return true;
  }

  void name(const StopSignal& /*stop*/) {
    std::unique_lock lock{mutex};
    Cut* cut = nullptr;
    changed.wait(lock,
                 [&] { return stopping || (cut = first_at(Cut::Stage::unwound)) != nullptr; });
    lock.unlock();
    if (cut == nullptr)
      return;
    const auto weight = weight_of(cut->harvest);
    namer.name(cut->harvest);
    lock.lock();
    backlog -= weight;
    cut->stage = Cut::Stage::named;
    lock.unlock();
    changed.notify_all();
  }

  std::optional<Collector> collector;
  Namer namer;
  Descriptor wake{::eventfd(0, EFD_CLOEXEC)};

  std::mutex mutex;
  std::condition_variable changed;
  RowSets row_sets;
  std::vector<Placement> placements;
  std::deque<Cut> cuts;
  std::size_t backlog = 0;
  std::string failure;
  std::atomic<bool> stopping = false;

  std::optional<Worker> unwinding;
  std::optional<Worker> naming;
};

Sampler::Sampler(const SampleSettings& settings, const Selection& selection,
                 std::span<const int> cpus) {
  check_sample_settings(settings);
  if (settings.debuginfod)
    require_debuginfod();
  UnwindTable::require_library();
  state_ = std::make_unique<State>(settings, selection, cpus);
}

Sampler::~Sampler() = default;

void Sampler::place(const Process& process) {
  const std::lock_guard lock{state_->mutex};
  state_->placements.push_back(
      {process.pid, state_->row_sets.of(process.rows), state_->row_sets.of(process.heirs)});
}

void Sampler::cut(const Tick& tick, Diagnostics& diagnostics) {
  auto& state = *state_;
  const auto at_ns = std::min(tick.time_ns - unix_less_monotonic_ns(), monotonic_ns());
  const std::lock_guard lock{state.mutex};
  auto placements = std::exchange(state.placements, {});
  state.row_sets.forget_unused();
  if (state.unwinding) {
    state.cuts.push_back({tick.serial, at_ns, tick.phase == Phase::last, std::move(placements)});
    ::eventfd_write(state.wake.number(), 1);
    return;
  }
  state.collector->start(at_ns, placements, diagnostics);
  state.unwinding.emplace(0, [&state](const auto& stop) { state.guard(stop, &State::collect); });
  state.naming.emplace(0, [&state](const auto& stop) { state.guard(stop, &State::name); });
}

void Sampler::deliver(Frame& frame, std::chrono::nanoseconds patience, Diagnostics& diagnostics) {
  auto& state = *state_;
  std::unique_lock lock{state.mutex};
  const auto own = std::ranges::find(state.cuts, frame.tick.serial, &State::Cut::serial);
  if (own == state.cuts.end())
    return;
  auto left = own - state.cuts.begin() + 1;
  const auto ready = [&, cut = &*own] {
    return cut->stage == State::Cut::Stage::named || !state.failure.empty();
  };
  const std::chrono::steady_clock::time_point at{std::chrono::nanoseconds{own->at_ns}};
  if (own->last)
    state.changed.wait(lock, ready);
  else if (!state.changed.wait_until(lock, at + patience, ready))
    diagnostics.notice("some samples are reported with a later tick, because finding their names "
                       "took long");
  if (!state.failure.empty())
    throw FatalError{"sampling failed: " + state.failure};
  for (; left > 0 && state.cuts.front().stage == State::Cut::Stage::named; --left) {
    auto& harvest = state.cuts.front().harvest;
    harvest.remarks.pass_to(diagnostics);
    frame.calls.push_back(std::make_shared<const CallBatch>(std::move(harvest.batch)));
    state.cuts.pop_front();
  }
}

} // namespace ergon

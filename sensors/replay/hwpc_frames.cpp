#include <ergon/bus/spelling.hpp>
#include <ergon/sensors/replay/hwpc_clock.hpp>
#include <ergon/sensors/replay/row_sums.hpp>

#include <algorithm>

namespace ergon::replay {

namespace {

constexpr auto no_series = std::numeric_limits<std::size_t>::max();

/// Where one measure is among a frame's series: for the whole, and by socket or CPU.
struct Places {
  std::size_t whole = no_series;
  std::vector<std::size_t> parts;
};

/// The sums of the registers that tell the frequency.
struct Cycles {
  Figure aperf, mperf, tsc;
  double cpus = 0;

  void add(std::string_view column, Figure count) {
    if (column == msr_aperf_name) {
      add_part(aperf, count);
    } else if (column == msr_mperf_name) {
      add_part(mperf, count);
    } else {
      add_part(tsc, count);
      ++cpus;
    }
  }

  [[nodiscard]] double mean_tsc() const { return tsc.value / cpus; }
};

class HwpcFrames : public FrameMaker {
public:
  explicit HwpcFrames(const Intake& intake) : intake_{intake} {}

  void prepare(Record& record) override {
    events_.update(intake_.columns);
    events_.separate_groups(record);
  }

  void fill(const TickWindow& window, Frame& frame, Diagnostics& diagnostics) override {
    const auto& tick = window.ticks().front();
    const auto cycles = cycles_of(tick);
    frame.tick.interval_ns = clock_.advance(window, events_, cycles.mean_tsc(), diagnostics);
    add_whole_columns();
    if (!std::exchange(started_, true))
      std::ranges::for_each(window.ticks(), [&](const auto& ahead) { add_part_columns(ahead); });
    else
      add_part_columns(tick);
    check_frame_size(frame.rows().size(), columns_.size());
    for (const auto& column : columns_)
      frame.add(column);

    series_ = frame.series();
    row_count_ = frame.rows().size();
    seen_ = {};
    for (const auto& entry : tick.entries)
      add_entry(tick, entry, diagnostics);
    if (frequency_ != no_series)
      series_[frequency_].figures[machine_row] = {cycles.mean_tsc() / frame.tick.seconds() *
                                                  cycles.aperf.value / cycles.mperf.value};
    targets_.set_rows(frame.shared_rows());
    for (const auto series : summed_)
      sum_rows(series_[series], tick.interval_ns > 0);
    const bool meters_whole = check_meters();
    if (!meters_whole || lacks_groups())
      diagnostics.count(Anomaly::input_ticks_incomplete, 1);
  }

private:
  /// Which groups a tick has.
  struct Seen {
    bool targets = false;
    bool machine_core = false;
    bool msr = false;
  };

  [[nodiscard]] Cycles cycles_of(const PendingTick& tick) const {
    Cycles cycles;
    for (const auto& value : tick.values)
      if (const auto& event = events_.all()[value.column]; event.role == Role::msr)
        cycles.add(event.column->name, value.figure);
    return cycles;
  }

  std::size_t add_column(ColumnPtr column, bool summed) {
    if (summed)
      summed_.push_back(columns_.size());
    columns_.push_back(std::move(column));
    return columns_.size() - 1;
  }

  void add_whole_columns() {
    for (const auto& [role, column] : events_.all().subspan(places_.size())) {
      places_.push_back({column ? add_column(column, role == Role::core) : no_series});
      if (role == Role::msr && frequency_ == no_series)
        frequency_ =
            add_column(make_column({Section::reading, "frequency_hz", "Hz", Total::mean}), false);
    }
  }

  void add_part_column(Places& places, int part, bool is_core) {
    const auto index = static_cast<std::size_t>(part);
    if (places.whole == no_series ||
        (index < places.parts.size() && places.parts[index] != no_series))
      return;
    auto column = *columns_[places.whole];
    (is_core ? column.core : column.package) = part;
    places.parts.resize(std::max(places.parts.size(), index + 1), no_series);
    places.parts[index] = add_column(make_column(std::move(column)), is_core);
  }

  void add_part_columns(const PendingTick& tick) {
    for (const auto& entry : tick.entries) {
      auto most = Role::core;
      for (const auto& value : tick.values_of(entry)) {
        const auto& [role, column] = events_.all()[value.column];
        most = std::max(most, role);
        if (role == Role::rapl && column && column->name != psys_joules_name)
          add_part_column(places_[value.column], entry.sample.socket, false);
        else if (role == Role::core && intake_.per_core)
          add_part_column(places_[value.column], entry.sample.cpu, true);
      }
      if (most != Role::core || !tells_cpu_time(tick, entry))
        continue;
      if (seconds_.whole == no_series)
        seconds_.whole =
            add_column(make_column({Section::field, std::string{columns::cpu_seconds}, "s"}), true);
      if (intake_.per_core)
        add_part_column(seconds_, entry.sample.cpu, true);
    }
  }

  /// The sensor's counters for the whole machine are enabled while it is idle too.
  [[nodiscard]] bool tells_cpu_time(const PendingTick& tick, const Entry& entry) const {
    return !std::isnan(entry.sample.enabled_ns) &&
           (tick.interval_ns > 0 ||
            (clock_.tells_cpu_time() && entry.subject->row.kind != Kind::machine));
  }

  void add_figure(const Places& places, int part, std::size_t row, Figure figure) {
    if (places.whole != no_series)
      add_part(series_[places.whole].figures[row], figure);
    if (const auto index = static_cast<std::size_t>(part);
        index < places.parts.size() && places.parts[index] != no_series)
      add_part(series_[places.parts[index]].figures[row], figure);
  }

  void make_room(std::vector<Timer>& timers, std::size_t slot) const {
    if (slot < timers.size())
      return;
    check_frame_size(row_count_, slot + 1);
    timers.resize(slot + 1);
  }

  void add_entry(const PendingTick& tick, const Entry& entry, Diagnostics& diagnostics) {
    const auto slot = events_.slot_of(tick, entry);
    const auto row = entry.subject->position;
    // Only the machine has the other groups, whichever report they are in.
    auto& timers = slot.role == Role::core ? entry.subject->timers : machine_timers_;
    make_room(timers, slot.number);
    if (timers[slot.number].time_ns == tick.time_ns) {
      // A join copies the machine's groups to the row of every target.
      if (slot.role == Role::core || row == machine_row)
        count_repeat(diagnostics);
      return;
    }
    const auto usage = clock_.use(entry.sample, timers[slot.number]);
    seen_.msr |= slot.role == Role::msr;

    const auto values = tick.values_of(entry);
    for (const auto& [number, figure] : values) {
      const auto role = events_.all()[number].role;
      const Figure count{figure.value * usage.scale, usage.scale > 1 ? Mark::scaled : Mark::none};
      if (role == Role::rapl)
        add_energy(number, entry.sample.socket, figure.value);
      else
        add_figure(places_[number], entry.sample.cpu, role == Role::core ? row : machine_row,
                   count);
      (row == machine_row ? seen_.machine_core : seen_.targets) |= role == Role::core;
    }
    if (usage.scale > 1 && slot.role != Role::rapl)
      diagnostics.count(std::isinf(usage.scale) ? Anomaly::counters_unscheduled
                                                : Anomaly::counters_scaled,
                        values.size());
    if (slot.role == Role::core && tells_cpu_time(tick, entry))
      add_seconds(entry, usage.seconds, values.empty());
  }

  void add_energy(std::uint32_t event, int socket, double units) {
    const auto& places = places_[event];
    // Every CPU shows the same counter of its socket, and every socket that of the platform.
    const auto counter =
        places.parts.empty() ? places.whole : places.parts[static_cast<std::size_t>(socket)];
    if (counter != no_series && series_[counter].figures[machine_row].known())
      return;
    add_figure(places, socket, machine_row, {units / rapl_units_per_joule, Mark::measured});
  }

  /// Two groups of one target on one CPU are enabled for the same time, which counts once.
  void add_seconds(const Entry& entry, Figure seconds, bool only_times) {
    const auto row = entry.subject->position;
    (row == machine_row ? seen_.machine_core : seen_.targets) |= only_times;
    const auto slot = events_.cpu_slot_of(entry);
    auto& timers = entry.subject->timers;
    make_room(timers, slot);
    if (std::exchange(timers[slot].time_ns, clock_.time_ns()) != clock_.time_ns())
      add_figure(seconds_, entry.sample.cpu, row, seconds);
  }

  void sum_rows(Series& series, bool by_ergon) const {
    auto& figures = series.figures;
    // Idle CPUs add zeros, which say nothing of a busy one whose figure is missing.
    for (auto& figure : figures)
      if (figure.value == 0 && figure.has(Mark::partial))
        figure = {};
    if (!seen_.targets && !seen_.machine_core)
      return;
    auto& machine = figures[machine_row];
    figures[targets_row] = targets_.of(figures);
    if (!machine.known() && seen_.targets) {
      machine = figures[targets_row];
      if (seen_.machine_core || had_machine_core_ || by_ergon)
        machine.marks |= Mark::partial;
    }
    figures[other_row] = remainder_of(machine, figures[targets_row]);
    figures[idle_row] = {0};
  }

  /// Makes a meter unknown if one of its sockets is. Returns whether all are known.
  bool check_meters() {
    bool all_known = true;
    for (std::size_t event = 0; event < places_.size(); ++event) {
      const auto& places = places_[event];
      if (events_.all()[event].role != Role::rapl || places.whole == no_series)
        continue;
      auto& whole = series_[places.whole].figures[machine_row];
      for (const auto part : places.parts)
        if (part != no_series && !series_[part].figures[machine_row].known())
          whole = {};
      all_known &= whole.known();
    }
    return all_known;
  }

  bool lacks_groups() {
    had_machine_core_ |= seen_.machine_core;
    return (frequency_ != no_series && !seen_.msr) || (had_machine_core_ && !seen_.machine_core) ||
           (!summed_.empty() && !seen_.targets && !seen_.machine_core);
  }

  const Intake& intake_;
  HwpcEvents events_;
  HwpcClock clock_;
  TargetSum targets_;
  std::vector<Timer> machine_timers_;
  bool started_ = false;

  std::vector<ColumnPtr> columns_;
  std::vector<Places> places_; ///< By event.
  Places seconds_;
  std::size_t frequency_ = no_series;
  std::vector<std::size_t> summed_; ///< The series that targets have a part in.

  std::span<Series> series_; ///< Of the frame being filled.
  std::size_t row_count_ = 0;
  Seen seen_;
  bool had_machine_core_ = false;
};

} // namespace

std::unique_ptr<FrameMaker> make_hwpc_frames(const Intake& intake) {
  return std::make_unique<HwpcFrames>(intake);
}

} // namespace ergon::replay

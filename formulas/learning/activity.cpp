#include <ergon/formulas/learning/activity.hpp>

#include <algorithm>

namespace ergon {

namespace {

struct EventAlias {
  std::string_view name;
  std::string_view generic;
};

constexpr auto event_aliases = std::to_array<EventAlias>({
    {"cpu-cycles", "cycles"},
    {"PERF_COUNT_HW_CPU_CYCLES", "cycles"},
    {"CPU_CLK_UNHALTED:THREAD_P", "cycles"},
    {"CPU_CLK_THREAD_UNHALTED:THREAD_P", "cycles"},
    {"UNHALTED_CORE_CYCLES", "cycles"},
    {"CYCLES_NOT_IN_HALT", "cycles"},
    {"PERF_COUNT_HW_INSTRUCTIONS", "instructions"},
    {"INSTRUCTIONS_RETIRED", "instructions"},
    {"INSTRUCTION_RETIRED", "instructions"},
    {"INST_RETIRED:ANY_P", "instructions"},
    {"RETIRED_INSTRUCTIONS", "instructions"},
    {"PERF_COUNT_HW_CACHE_MISSES", "cache-misses"},
    {"LLC_MISSES", "cache-misses"},
    {"LONGEST_LAT_CACHE:MISS", "cache-misses"},
    {"CPU_CLK_THREAD_UNHALTED:REF_P", "CPU_CLK_UNHALTED:REF_P"},
});

/// libpfm4 takes any letter case, and a dot for a colon.
bool same_spelling(std::string_view a, std::string_view b) {
  const auto plain = [](unsigned char letter) {
    return letter == '.' ? ':' : std::tolower(letter);
  };
  return std::ranges::equal(a, b, {}, plain, plain);
}

std::string_view generic_event(std::string_view name) {
  const auto* alias = std::ranges::find_if(
      event_aliases, [&](const EventAlias& each) { return same_spelling(each.name, name); });
  return alias == event_aliases.end() ? name : alias->generic;
}

bool is_cpu_frequency(double hz) {
  constexpr double slowest_hz = 1e8;
  constexpr double fastest_hz = 1e10;
  return hz >= slowest_hz && hz <= fastest_hz;
}

/// HWPC recordings count reference cycles, at 100 MHz or at a nominal frequency that they omit.
double hz_by_reference(double cycles, double reference_cycles) {
  constexpr double bus_hz = 1e8;
  constexpr double highest_turbo_ratio = 5;
  const double ratio = cycles / reference_cycles;
  return ratio * (ratio > highest_turbo_ratio ? bus_hz : reference_hz);
}

} // namespace

Load Load::seen_as(Signals wanted) const {
  Load seen{.known = known & wanted};
  for (std::size_t event = 0; event < rates.size(); ++event)
    seen.rates[event] = wanted[event] ? rates[event] : 0;
  if (wanted[frequency_signal])
    seen.speed = known[frequency_signal] ? speed : 1;
  return seen;
}

Needs needs_of(Signals signals) {
  // Cycles over CPU time give the frequency without a file read for each CPU.
  Needs needs{.machine = true,
              .frequency =
                  signals[frequency_signal] && !(signals[time_event] && signals[cycles_event])};
  for (std::size_t event = cycles_event; event < priced_events.size(); ++event)
    if (signals[event])
      needs.events.emplace_back(priced_events[event]);
  return needs;
}

bool same_event(std::string_view a, std::string_view b) {
  return same_spelling(generic_event(a), generic_event(b));
}

std::span<const Figure> find_counter(const Frame& frame, std::string_view name) {
  if (const auto exact = frame.find(Section::counter, name); !exact.empty())
    return exact;
  for (const auto& [column, figures] : frame.series())
    if (column->section == Section::counter && column->whole() && same_event(column->name, name))
      return figures;
  return {};
}

void Activity::find_columns(const Frame& frame) {
  const auto series = frame.series();
  const auto position_of = [&](std::span<const Figure> figures) {
    const auto data = [](const Series& each) { return each.figures.data(); };
    return static_cast<std::size_t>(std::ranges::find(series, figures.data(), data) -
                                    series.begin());
  };
  positions_[time_event] = position_of(frame.find(Section::field, columns::cpu_seconds));
  for (std::size_t event = cycles_event; event < counts_.size(); ++event)
    positions_[event] = position_of(find_counter(frame, priced_events[event]));
  positions_[frequency_signal] = position_of(frame.find(Section::reading, "frequency_hz"));
  positions_.back() = position_of(find_counter(frame, "CPU_CLK_UNHALTED:REF_P"));
  columns_.clear();
  for (const auto& each : series)
    columns_.push_back(each.column);
}

void Activity::read(const Frame& frame) {
  const auto series = frame.series();
  if (!std::ranges::equal(series, columns_, {}, &Series::column))
    find_columns(frame);
  seconds_ = frame.tick.seconds();
  for (std::size_t event = 0; event < counts_.size(); ++event)
    counts_[event] = positions_[event] < series.size()
                         ? std::span{series[positions_[event]].figures}
                         : std::span<const Figure>{};

  const auto value = [&](std::size_t position, std::size_t row) {
    return position < series.size() ? series[position].figures[row].value : NAN;
  };
  const auto whole = count(cycles_event, machine_row).known() ? machine_row : targets_row;
  const double cycles = count(cycles_event, whole).value;
  for (const double hz : {value(positions_[frequency_signal], machine_row),
                          hz_by_reference(cycles, value(positions_.back(), whole)),
                          cycles / count(time_event, whole).value})
    if (is_cpu_frequency(hz)) {
      speed_ = hz / reference_hz;
      break;
    }
}

Figure Activity::count(std::size_t event, std::size_t row) const {
  // No machine counts this much in a tick, and the squares of larger counts would overflow.
  constexpr double most_joules = 1e12;
  if (counts_[event].empty())
    return {};
  const auto figure = counts_[event][row];
  return figure.value >= 0 && figure.value * typical_joules[event] < most_joules ? figure
                                                                                 : Figure{};
}

Load Activity::load(std::size_t row) const {
  Load load{.speed = speed_};
  load.known[frequency_signal] = speed_ > 0;
  for (std::size_t event = 0; event < counts_.size(); ++event)
    if (const auto figure = count(event, row); figure.known()) {
      load.rates[event] = figure.value / seconds_;
      load.known.set(event);
    }
  return load;
}

void Activity::price_rows(const PerEvent& prices, std::size_t whole, std::span<Figure> rows) const {
  std::ranges::fill(rows, Figure{0});
  for (std::size_t event = 0; event < counts_.size(); ++event) {
    if (prices[event] == 0)
      continue;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto figure = count(event, row);
      rows[row].value += prices[event] * figure.value;
      rows[row].marks |= figure.marks;
    }
  }
  const double per_second = rows[whole].value / count(time_event, whole).value;
  for (std::size_t row = 0; row < rows.size(); ++row)
    if (!rows[row].known())
      rows[row] = {count(time_event, row).value * per_second, count(time_event, row).marks};
}

} // namespace ergon

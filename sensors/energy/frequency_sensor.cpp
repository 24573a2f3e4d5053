#include <ergon/sensors/energy/frequency_sensor.hpp>

#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/topology.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

Column frequency_column(int core) {
  return {Section::reading, "frequency_hz", "Hz", Total::mean, core};
}

/// Calls `visit` with the kHz and the seconds on each line of `time_in_state`.
template <class Visit>
void for_each_state(std::string_view text, Visit visit) {
  constexpr double clock_ticks_per_second = 100;
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    const auto khz = parse_number<std::uint64_t>(take_word(line));
    if (const auto ticks = parse_number<double>(line); khz && ticks)
      visit(*khz, *ticks / clock_ticks_per_second);
  }
}

} // namespace

FrequencySensor::FrequencySensor(const Roots& roots) {
  constexpr std::size_t most_cpus = 32;
  auto cpus = read_topology(roots).cpus;
  std::ranges::stable_sort(cpus, {}, &Cpu::core);
  const auto count = std::min(cpus.size(), most_cpus);
  cpus_per_file_ = static_cast<double>(cpus.size()) / static_cast<double>(count);
  sum_of(frequency_column(-1));
  for (std::size_t i = 0; i < count; ++i) {
    const auto& cpu = cpus[i * cpus.size() / count];
    open(roots.sysfs / fmt::format("devices/system/cpu/cpu{}/cpufreq", cpu.id),
         count == cpus.size() ? std::optional{cpu.core} : std::nullopt);
  }
}

void FrequencySensor::open(const std::filesystem::path& folder, std::optional<int> core) {
  CpuFiles files{open_for_reading(folder / "scaling_cur_freq"),
                 open_for_reading(folder / "stats/time_in_state")};
  if (files.current && core)
    files.core_sum = sum_of(frequency_column(*core));
  if (files.states && read_again(files.states, text_))
    for_each_state(text_, [this](std::uint64_t khz, double /*seconds*/) {
      sum_of_khz_[khz] = sum_of({Section::reading, fmt::format("seconds_at_khz_{}", khz), "s"});
    });
  if (files.current || files.states)
    files_.push_back(std::move(files));
}

std::size_t FrequencySensor::sum_of(Column column) {
  for (std::size_t i = 0; i < sums_.size(); ++i)
    if (*sums_[i].column == column)
      return i;
  sums_.push_back({make_column(std::move(column))});
  return sums_.size() - 1;
}

void FrequencySensor::start(MonitorId monitor, const Selection& /*selection*/,
                            Diagnostics& /*diagnostics*/) {
  filled_[monitor] = sums_;
}

void FrequencySensor::read(const Tick& /*tick*/, Diagnostics& /*diagnostics*/) {
  const double now = monotonic_seconds();
  const double elapsed = now - std::exchange(read_seconds_, now);
  for (const auto& files : files_) {
    const bool answered = files.current && read_again(files.current, text_);
    const auto khz = answered ? parse_number<double>(text_) : std::nullopt;
    if (!khz)
      continue;
    for (const auto index : {std::optional<std::size_t>{0}, files.core_sum})
      if (index) {
        sums_[*index].amount += *khz * 1000 * elapsed;
        sums_[*index].weight += elapsed;
      }
  }
  read_states();
}

/// A state's weight is the number of CPUs behind it. When that changes, so does what is summed.
void FrequencySensor::read_states() {
  for (const auto& [khz, index] : sum_of_khz_)
    sums_[index].amount = sums_[index].weight = 0;
  for (const auto& files : files_)
    if (files.states && read_again(files.states, text_))
      for_each_state(text_, [this](std::uint64_t khz, double seconds) {
        if (const auto found = sum_of_khz_.find(khz); found != sum_of_khz_.end()) {
          sums_[found->second].amount += seconds * cpus_per_file_;
          sums_[found->second].weight += 1;
        }
      });
}

void FrequencySensor::fill(MonitorId monitor, Frame& frame, Diagnostics& /*diagnostics*/) {
  auto& before = filled_.at(monitor);
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const auto& sum = sums_[i];
    const double amount = sum.amount - std::exchange(before[i].amount, sum.amount);
    const double weight = sum.weight - std::exchange(before[i].weight, sum.weight);
    auto& figure = frame.add(sum.column)[machine_row];
    figure.marks = cpus_per_file_ > 1 ? Mark::scaled : Mark::none;
    if (sum.column->total == Total::mean)
      figure.value = weight > 0 ? amount / weight : no_reading;
    else if (sum.weight > 0 && weight == 0 && amount >= 0)
      figure.value = amount;
  }
}

void FrequencySensor::stop(MonitorId monitor) {
  filled_.erase(monitor);
}

} // namespace ergon

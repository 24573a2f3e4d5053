#include <ergon/formulas/power/dvfs.hpp>

#include <ergon/bus/text.hpp>

namespace ergon {

namespace {

/// Interpolates between the table's frequencies, and keeps the nearest voltage outside them.
double volts_at(const std::map<double, double>& volts_by_mhz, double mhz) {
  const auto above = volts_by_mhz.lower_bound(mhz);
  if (above == volts_by_mhz.begin())
    return above->second;
  const auto below = std::prev(above);
  if (above == volts_by_mhz.end())
    return below->second;
  return std::lerp(below->second, above->second,
                   (mhz - below->first) / (above->first - below->first));
}

} // namespace

DvfsFormula::DvfsFormula(double top_watts_per_thread, std::map<double, double> volts_by_mhz,
                         std::optional<double> idle_watts)
    : Estimator{package_device, {idle_watts}}, top_watts_per_thread_{top_watts_per_thread},
      volts_by_mhz_{std::move(volts_by_mhz)} {}

double DvfsFormula::fraction_at(double mhz) const {
  const auto [top_mhz, top_volts] = *volts_by_mhz_.rbegin();
  const double volts = volts_at(volts_by_mhz_, mhz) / top_volts;
  return mhz / top_mhz * volts * volts;
}

double DvfsFormula::mean_fraction(const Frame& frame) const {
  constexpr std::string_view prefix = "seconds_at_khz_";
  double sum = 0;
  double seconds = 0;
  for (const auto& [column, figures] : frame.series()) {
    const std::string_view name = column->name;
    const double spent = figures[machine_row].value;
    if (column->section != Section::reading || !column->whole() || !name.starts_with(prefix))
      continue;
    if (const auto khz = parse_number<std::uint64_t>(name.substr(prefix.size()));
        khz && spent > 0) {
      sum += fraction_at(static_cast<double>(*khz) / 1e3) * spent;
      seconds += spent;
    }
  }
  if (seconds > 0)
    return sum / seconds;
  const double hz = frame.at(machine_row, Section::reading, "frequency_hz").value;
  return hz > 0 ? fraction_at(hz / 1e6) : NAN;
}

void DvfsFormula::add_activity(const Frame& frame, std::span<Figure> rows,
                               Diagnostics& diagnostics) {
  const double fraction = mean_fraction(frame);
  if (std::isnan(fraction))
    diagnostics.notice("the formula dvfs gives no joules while the CPUs' frequency is unknown; "
                       "--formula tdp needs none");
  add_scaled(rows, frame.find(Section::field, columns::cpu_seconds),
             top_watts_per_thread_ * fraction);
}

} // namespace ergon

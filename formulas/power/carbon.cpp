#include <ergon/formulas/power/carbon.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

CarbonFormula::CarbonFormula(const std::vector<std::string>& devices,
                             std::optional<double> grams_per_kwh, double pue)
    : grams_per_kwh_{grams_per_kwh}, pue_{pue} {
  auto parts = devices;
  for (const char* whole_machine : {"wall", "battery", "psys"})
    if (std::erase(parts, whole_machine) > 0)
      add_cover({whole_machine});
  add_cover(parts);
}

void CarbonFormula::add_cover(const std::vector<std::string>& devices) {
  auto& cover = covers_.emplace_back();
  for (const auto& device : devices)
    cover.fields.push_back(energy_field_name(device));
  cover.notice = fmt::format(
      "kwh counts the energy of {}, times a PUE of {:g}{}", fmt::join(devices, " + "), pue_,
      grams_per_kwh_ ? fmt::format("; co2e_grams is that at {:g} g/kWh", *grams_per_kwh_) : "");
}

void CarbonFormula::start(Diagnostics& diagnostics) {
  diagnostics.notice(covers_.front().notice);
}

void CarbonFormula::apply(Frame& frame, Diagnostics& diagnostics) {
  constexpr double joules_per_kwh = 3.6e6;
  std::size_t chosen = 0;
  while (chosen + 1 < covers_.size() &&
         !frame.at(machine_row, Section::field, covers_[chosen].fields.front()).known())
    ++chosen;
  if (std::exchange(announced_, chosen) != chosen && chosen > 0)
    diagnostics.notice("in ticks for which a wider meter has no figure, " + covers_[chosen].notice);

  const auto kwh = frame.put(kwh_column_);
  for (const auto& field : covers_[chosen].fields) {
    const auto joules = frame.find(Section::field, field);
    for (std::size_t row = 0; row < joules.size(); ++row) {
      const bool known = joules[row].known();
      if (known)
        kwh[row].value =
            (kwh[row].known() ? kwh[row].value : 0) + joules[row].value * pue_ / joules_per_kwh;
      kwh[row].marks |= known ? joules[row].marks : Mark::partial;
    }
  }
  if (!grams_per_kwh_)
    return;
  std::ranges::transform(kwh, frame.put(grams_column_).begin(), [this](const Figure& energy) {
    return Figure{energy.value * *grams_per_kwh_, energy.marks};
  });
}

} // namespace ergon

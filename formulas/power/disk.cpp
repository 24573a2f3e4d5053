#include <ergon/formulas/power/disk.hpp>

namespace ergon {

namespace {

double joules_per_byte(const DiskCurve& curve, double bytes_per_second, Diagnostics& diagnostics) {
  const auto above = curve.upper_bound(bytes_per_second);
  if (bytes_per_second <= 0 || above == curve.begin())
    return 0;
  const auto& piece = std::prev(above)->second;
  const double joules = piece.watts / bytes_per_second + piece.joules_per_byte;
  if (joules < 0)
    diagnostics.count(Anomaly::predictions_clamped, 1);
  return std::max(joules, 0.0);
}

} // namespace

DiskFormula::DiskFormula(DiskModel model)
    : Estimator{"disk", {model.idle_watts}}, model_{std::move(model)} {}

Needs DiskFormula::needs() const {
  return {.events = {std::string{columns::disk_read_bytes}, std::string{columns::disk_write_bytes}},
          .machine = true};
}

void DiskFormula::add_activity(const Frame& frame, std::span<Figure> rows,
                               Diagnostics& diagnostics) {
  for (const auto& [counter, curve] : {std::pair{columns::disk_read_bytes, &model_.read},
                                       {columns::disk_write_bytes, &model_.write}}) {
    const auto bytes = frame.find(Section::counter, counter);
    const double total = bytes.empty() ? NAN : bytes[widest_row(bytes)].value;
    add_scaled(rows, bytes, joules_per_byte(*curve, total / frame.tick.seconds(), diagnostics));
  }
}

} // namespace ergon

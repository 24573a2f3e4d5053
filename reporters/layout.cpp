#include <ergon/reporters/layout.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>

namespace ergon {

namespace {

auto identity_of(const Column& column) {
  return std::tuple{column.section, column.core, column.package, std::string_view{column.name}};
}

/// Within a part: CPU time, counters, the other fields, values.
auto place_of(const Field& field) {
  const auto& column = *field.column;
  int rank = column.name == columns::cpu_seconds ? 0 : 2;
  if (column.section != Section::field)
    rank = column.section == Section::counter ? 1 : 3;
  return std::tuple{column.core, column.core < 0 ? column.package : -1, rank, field.serial};
}

Shown shown_as(const Column& column) {
  if (column.section == Section::counter)
    return Shown::count;
  const bool amount =
      column.section == Section::field && (column.unit == "s" || column.unit == "J");
  return amount ? Shown::amount : Shown::number;
}

} // namespace

std::string_view Field::part() const {
  if (column->whole())
    return {};
  return column->core >= 0 ? "cores" : "packages";
}

std::string Field::path() const {
  auto path = column->whole() ? "" : fmt::format("{}.{}.", part(), part_number());
  if (column->section != Section::field)
    path += column->section == Section::counter ? "counters." : "values.";
  return path + name;
}

Layout::Changes Layout::update(const Frame& frame, bool shows_machine) {
  Changes changes{.fields = !std::exchange(started_, true)};
  const auto series = frame.series();
  if (!std::ranges::equal(series, columns_, {}, &Series::column))
    changes.fields |= match_columns(frame, shows_machine);
  for (std::size_t i = 0; i < fields_.size(); ++i)
    fields_[i].figures = series_[i] < series.size() ? series[series_[i]].figures.data() : nullptr;
  seconds_ = frame.tick.seconds();

  if (frame.shared_rows() != frame_rows_) {
    changes.rows = true;
    frame_rows_ = frame.shared_rows();
    rows_.resize(frame.rows().size() - first_target_row);
    std::iota(rows_.begin(), rows_.end(), first_target_row);
    if (shows_machine)
      rows_.insert(rows_.end(), {other_row, idle_row, machine_row});
  }
  return changes;
}

bool Layout::match_columns(const Frame& frame, bool shows_machine) {
  const auto old_size = fields_.size();
  std::map<decltype(identity_of({})), std::size_t> positions;
  for (const auto& field : fields_)
    positions.emplace(identity_of(*field.column), frame.series().size());
  columns_.clear();
  for (const auto& series : frame.series()) {
    if (positions.insert_or_assign(identity_of(*series.column), columns_.size()).second)
      add_fields(series.column, shows_machine);
    columns_.push_back(series.column);
  }
  for (auto serial = old_size; serial < fields_.size(); ++serial)
    fields_[serial].serial = serial;
  std::ranges::sort(fields_, {}, place_of);
  series_.clear();
  for (const auto& field : fields_)
    series_.push_back(positions.at(identity_of(*field.column)));
  return fields_.size() != old_size;
}

void Layout::add_fields(const ColumnPtr& column, bool shows_machine) {
  if (column->section == Section::reading)
    return;
  const auto& name = column->name;
  fields_.push_back({column, name, shown_as(*column)});
  if (column->section != Section::field || column->unit != "J" || name == "machine_joules" ||
      (name != columns::joules && !name.ends_with("_joules")))
    return;
  const auto device = name.substr(0, name.size() - columns::joules.size());
  fields_.push_back({column, device + "watts", Shown::watts});
  fields_.push_back({column, device + "power_source", Shown::power_source});
  if (shows_machine && device.empty() && column->whole())
    fields_.push_back({column, "targets_joules", Shown::amount, true});
}

} // namespace ergon

#include <ergon/sensors/replay/own_fields.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>

namespace ergon::replay {

std::optional<EnergyField> energy_field(std::string_view name) {
  if (name == columns::joules)
    return EnergyField{std::string{package_joules_name}, "power_source"};
  if (!name.ends_with("_joules"))
    return std::nullopt;
  const std::string device{name.substr(0, name.size() - columns::joules.size())};
  return EnergyField{std::string{name}, device + "power_source"};
}

std::optional<Column> sensed_column(std::string_view path) {
  Column column;
  if (path.starts_with("cores.")) {
    take_until(path, '.');
    column.core = checked_position(take_until(path, '.'), "core");
  }
  if (path.starts_with("counters.")) {
    take_until(path, '.');
    column.section = Section::counter;
  } else if (path != columns::cpu_seconds) {
    return std::nullopt;
  }
  column.name = path;
  return column;
}

void identify_row(Record& record, std::optional<std::int64_t> time_ns,
                  std::optional<std::int64_t> interval_ns, std::string_view kind) {
  if (!time_ns || *time_ns < 0)
    throw BadRecord{"'time_ns' is not nanoseconds in plain digits, without point or exponent"};
  if (!interval_ns || *interval_ns <= 0)
    throw BadRecord{"'interval_ns' is not a whole number above 0"};
  auto known_kind = parse_kind(kind);
  if (!known_kind)
    known_kind = parse_kind(lower_case(kind));
  if (!known_kind)
    throw BadRecord{"the kind " + excerpt(kind) + " is unknown"};
  record.origin = *known_kind == Kind::aggregate ? Origin::none : Origin::ergon;
  record.time_ns = *time_ns;
  record.interval_ns = *interval_ns;
  record.kind = *known_kind;
}

void flag_figure(Record& record, const ColumnCatalog& catalog, std::string_view key,
                 std::string_view flag) {
  const auto* named = std::ranges::find(mark_names, flag, &MarkName::name);
  if (named == mark_names.end())
    return;
  const auto wanted = sensed_column(key).value_or(Column{Section::counter, std::string{key}});
  const auto energy = energy_field(key);
  for (auto& value : record.values) {
    const auto& column = *catalog.columns()[value.column];
    if (column.section == Section::reading
            ? energy && column.name == energy->reading
            : column.core == wanted.core && column.section == wanted.section &&
                  column.name == wanted.name)
      value.figure.marks |= named->mark;
  }
}

} // namespace ergon::replay

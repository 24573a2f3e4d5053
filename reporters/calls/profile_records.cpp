#include <ergon/formulas/calls/cost_fields.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

RecordField cost_field(std::string_view name, const CostValue& value) {
  if (const auto* text = std::get_if<std::string_view>(&value))
    return text_field(name, *text);
  if (const auto* real = std::get_if<double>(&value))
    return {name, RecordField::Form::literal,
            fmt::format("{:.{}f}", *real, name.ends_with("percent") ? 6 : 9)};
  const auto* whole = std::get_if<std::int64_t>(&value);
  return number_field(name, whole == nullptr ? std::nullopt : std::optional{*whole});
}

CostValue change_between(const CostValue& before, const CostValue& after) {
  return std::visit(
      []<class Before, class After>(const Before& a, const After& b) {
        if constexpr (std::is_arithmetic_v<Before> && std::is_same_v<Before, After>)
          return CostValue{b - a};
        else
          return CostValue{};
      },
      before, after);
}

/// The names of each field in the other profile, and of its change.
const std::vector<std::array<std::string, 2>>& compared_names() {
  static const auto names = [] {
    std::vector<std::array<std::string, 2>> all;
    for (const auto& field : cost_fields())
      all.push_back({fmt::format("other_{}", field.name), fmt::format("change_{}", field.name)});
    return all;
  }();
  return names;
}

void add_comparison(std::vector<RecordField>& fields, const ProfileReport& report,
                    const Listing::Line& line) {
  constexpr std::size_t first_figure = 2;
  for (auto i = first_figure; i < cost_fields().size(); ++i) {
    const auto& field = cost_fields()[i];
    const auto value = field.of(report.other->tree, line.other);
    fields.push_back(cost_field(compared_names()[i][0], value));
    if (field.name != "power_source")
      fields.push_back(cost_field(compared_names()[i][1],
                                  change_between(field.of(report.profile.tree, line.row), value)));
  }
}

void write_records(const ProfileReport& report, Output& output,
                   std::string (*line_of)(std::span<const RecordField>)) {
  for (const auto& line : report.listing.lines)
    output.write(line_of(profile_fields(report, line)));
}

} // namespace

std::vector<RecordField> profile_fields(const ProfileReport& report, const Listing::Line& line) {
  constexpr std::array<std::string_view, 4> roles{"function", "path", "caller", "callee"};
  const auto& profile = report.profile;
  const auto& tree = profile.tree;
  std::vector fields{text_field("type", roles.at(static_cast<std::size_t>(line.role))),
                     number_field("time_ns", profile.time_ns),
                     number_field("interval_ns", profile.interval_ns)};
  if (report.listing.view == ListingSettings::View::tree) {
    const auto& node = tree.nodes[line.node];
    fields.push_back(number_field("id", line.node));
    fields.push_back(
        number_field("parent", node.caller == 0 ? std::nullopt : std::optional{node.caller}));
    fields.push_back(number_field("depth", node.depth));
  }
  for (const auto& field : cost_fields())
    fields.push_back(cost_field(field.name, field.of(tree, line.row)));
  const bool partial = tree.basis.joules({}).has(Mark::partial);
  fields.push_back({"named", RecordField::Form::literal,
                    fmt::to_string(tree.functions[line.row.function].named)});
  fields.push_back(text_field("clock", tree.basis.clock == CallClock::cpu ? "cpu" : "wall"));
  fields.push_back({"flags", RecordField::Form::json, partial ? R"({"joules":["partial"]})" : ""});
  if (report.other != nullptr)
    add_comparison(fields, report, line);
  return fields;
}

void write_profile_csv(const ProfileReport& report, Output& output) {
  output.write(csv_header(profile_fields(report, {})));
  write_records(report, output, csv_line);
}

void write_profile_json(const ProfileReport& report, Output& output) {
  write_records(report, output, json_line);
}

} // namespace ergon

#include <ergon/bus/text.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/reports/cells.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <functional>
#include <set>

namespace ergon {

namespace {

using View = ListingSettings::View;

constexpr std::size_t widest_function_name = 120;
constexpr std::uint32_t deepest_indent = 40;

/// A figure of a row that has a column.
struct Measure {
  enum class Unit { percent, weight, calls, joules };

  std::string_view heading;
  Unit unit;
  CallCost FlatRow::* part;

  [[nodiscard]] double of(const CallTree& tree, const FlatRow& row) const {
    const auto& basis = tree.basis;
    switch (unit) {
    case Unit::percent: return tree.percent(row.*part);
    case Unit::weight: return static_cast<double>(basis.weight(row.*part));
    case Unit::calls: return static_cast<double>(basis.sampled ? row.self.samples : row.self.calls);
    case Unit::joules: break;
    }
    return basis.joules(row.*part).value;
  }

  [[nodiscard]] std::string cell(const CallBasis& basis, double value) const {
    if (!std::isfinite(value))
      return "-";
    if (unit == Unit::percent)
      return fmt::format("{:.2f}%", value);
    if (unit == Unit::joules)
      return energy_cell({value, basis.marks});
    return unit == Unit::weight && basis.has_time ? readable_amount(value / 1e9, "s")
                                                  : readable_number(std::llround(value));
  }
};

std::vector<Measure> measures_for(const ProfileReport& report) {
  using Unit = Measure::Unit;
  const auto& basis = report.profile.tree.basis;
  const bool by_self = report.listing.view == View::flat;
  std::array<std::pair<std::string_view, CallCost FlatRow::*>, 2> parts{
      {{"self", &FlatRow::self}, {"total", &FlatRow::total}}};
  if (!by_self)
    std::swap(parts[0], parts[1]);
  const auto shown = std::span{parts}.first(report.other == nullptr ? 2 : 1);
  std::vector<Measure> measures;
  for (const auto& [name, part] : shown) {
    if (report.other == nullptr)
      measures.push_back({"", Unit::percent, part});
    measures.push_back({name, Unit::weight, part});
  }
  if (!basis.sampled || (basis.has_time && by_self && report.other == nullptr))
    measures.push_back({basis.sampled ? "samples" : "calls", Unit::calls, &FlatRow::self});
  for (const auto& [name, part] : shown)
    if (basis.has_joules)
      measures.push_back({name == "self" ? "self energy" : "total energy", Unit::joules, part});
  return measures;
}

std::string change_cell(const Measure& measure, const CallBasis& basis, double before,
                        double after) {
  if (!std::isfinite(after - before) || after == before)
    return after == before ? "=" : "-";
  auto share = before == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (after / before - 1));
  if (before > 0 && after > 11 * before)
    share = after > 1e5 * before ? ">99999x" : fmt::format("{:.0f}x", after / before);
  return fmt::format("{}{} {:>7}", after > before ? '+' : '-',
                     measure.cell(basis, std::abs(after - before)), share);
}

std::string function_label(const CallTree& tree, const Listing::Line& line, bool with_module) {
  const auto& function = tree.functions[line.row.function];
  std::string label;
  if (line.role == Listing::Role::path) {
    const auto depth = tree.nodes[line.node].depth;
    label.assign(std::size_t{2} * (std::min(depth, deepest_indent) - 1), ' ');
    if (depth > deepest_indent)
      label += fmt::format("({}) ", depth);
  } else if (line.role != Listing::Role::function) {
    label = line.role == Listing::Role::caller ? "  called by " : "  calls ";
  }
  label += line.row.function == 0 ? "nothing: it is outermost"
                                  : shortened(printable(function.name), widest_function_name);
  if (with_module && !function.module.empty()) {
    const auto file = printable(function.module.substr(function.module.rfind('/') + 1));
    label += file.starts_with('[') ? "  " + file : "  (" + file + ")";
  }
  return label;
}

bool has_several_modules(const ProfileReport& report) {
  std::set<std::string_view> modules;
  for (const auto& line : report.listing.lines)
    modules.insert(report.profile.tree.functions[line.row.function].module);
  return modules.size() - modules.count("") > 1;
}

std::string totals_of(const Profile& profile) {
  const auto& basis = profile.tree.basis;
  const auto& total = profile.tree.total();
  auto text = fmt::format("{} {}", readable_number(basis.sampled ? total.samples : total.calls),
                          basis.sampled ? "samples" : "calls");
  if (profile.interval_ns > 0)
    text += " in " + readable_ns(profile.interval_ns);
  if (basis.has_time)
    text += fmt::format("; {} of {} time", readable_ns(total.ns),
                        basis.clock == CallClock::cpu ? "CPU" : "wall");
  if (basis.has_joules)
    text += "; " + std::string{trim(energy_cell(basis.joules(total)))};
  return text;
}

std::string cut_note(const Listing& listing) {
  const auto all = listing.past_top + listing.too_deep + listing.too_small;
  if (all == 0)
    return "";
  const auto options = fmt::format("{}{}{}", listing.past_top > 0 ? " --top 0" : "",
                                   listing.too_deep > 0 ? " --depth 0" : "",
                                   listing.too_small > 0 ? " --min-percent 0" : "");
  return fmt::format("{} more {} left out; see `{}`.\n",
                     readable_number(static_cast<std::int64_t>(all)), all == 1 ? "is" : "are",
                     trim(options));
}

} // namespace

std::string profile_notes(const Profile& profile) {
  const auto& basis = profile.tree.basis;
  std::string notes;
  if (basis.sampled && basis.has_time)
    notes += "Times and energies are estimates from the samples.\n";
  if (const auto share = profile.tree.unnamed_share(); share > 0 || basis.sampled)
    notes += fmt::format("{:.2f}% of the {} are unnamed.\n", 100 * share,
                         basis.sampled ? "frames" : "calls");
  if (basis.probe_ns > 0)
    notes += fmt::format("An estimated {} has been subtracted for the probe.\n",
                         readable_ns(basis.probe_ns));
  auto anomalies = profile.anomalies;
  anomalies[static_cast<std::size_t>(Anomaly::call_paths_folded)] +=
      static_cast<std::uint64_t>(basis.folded);
  return notes + anomaly_lines(anomalies);
}

std::vector<std::string> profile_table_lines(const ProfileReport& report) {
  const auto& tree = report.profile.tree;
  const auto& lines = report.listing.lines;
  std::vector<std::string> text(lines.size() + 1);
  const auto add = [&](std::string_view heading,
                       const std::function<std::string(const Listing::Line&)>& cell_of) {
    std::vector cells{std::string{heading}};
    std::ranges::transform(lines, std::back_inserter(cells), cell_of);
    add_column(text, cells, false);
  };
  for (const auto& measure : measures_for(report)) {
    add(measure.heading,
        [&](const auto& line) { return measure.cell(tree.basis, measure.of(tree, line.row)); });
    if (report.other == nullptr)
      continue;
    const auto& other = report.other->tree;
    add("change", [&](const auto& line) {
      return change_cell(measure, other.basis, measure.of(tree, line.row),
                         measure.of(other, line.other));
    });
  }
  const bool with_module = has_several_modules(report);
  text.front() += "  function";
  for (std::size_t i = 0; i < lines.size(); ++i)
    text[i + 1] += "  " + function_label(tree, lines[i], with_module);
  return text;
}

void write_profile_table(const ProfileReport& report, Output& output) {
  constexpr std::array titles{"Flat profile", "Call tree", "Callers and callees"};
  const auto& [profile, other, listing] = report;
  const auto* title = titles.at(static_cast<std::size_t>(listing.view));
  auto marks = energy_marks(profile.tree.basis.joules({}));
  auto notes = profile_notes(profile);
  if (other == nullptr) {
    output.write(fmt::format("{}: {}\n\n", title, totals_of(profile)));
  } else {
    output.write(fmt::format("{} of {}: {}\nChanges in {}: {}\n\n", title, profile.name,
                             totals_of(profile), other->name, totals_of(*other)));
    marks |= energy_marks(other->tree.basis.joules({}));
    if (const auto more = profile_notes(*other); more != notes)
      notes += more.empty() ? "" : fmt::format("In {}:\n{}", other->name, more);
  }
  if (listing.lines.empty())
    output.write("No function was seen.\n");
  else
    for (const auto& line : profile_table_lines(report))
      output.write(line + '\n');
  notes.insert(0, cut_note(listing));
  notes.insert(0, legend_of(marks));
  if (!notes.empty())
    output.write('\n' + notes);
}

} // namespace ergon

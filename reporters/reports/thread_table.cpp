#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/reports/cells.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

using Totals = ThreadTotals;

constexpr std::size_t widest_thread_name = 30;

std::string thread_label(std::string_view name, std::int64_t tid) {
  return fmt::format("{}[{}]", printable(name), tid);
}

std::string label_of(const Totals& totals) {
  if (totals.tid)
    return thread_label(totals.name, *totals.tid);
  return shortened((totals.kind == Kind::pid ? "pid " : "") + printable(totals.application),
                   widest_thread_name);
}

struct ThreadColumn {
  std::string_view upper;
  std::string_view lower;
  std::string (*cell_of)(const Totals&);
  std::string_view nothing = "-"; ///< A column that has only this is left out.
};

template <Totals::Known Totals::* Time>
std::string time_cell(const Totals& totals) {
  return readable_ns(totals.*Time);
}

template <Totals::Known Totals::* Time>
std::string percentile_cell(const Totals& totals) {
  return readable_ns(totals.*Time) + (totals.latency_estimated ? "*" : " ");
}

constexpr std::array thread_columns{
    ThreadColumn{"", "pid", [](const Totals& t) { return t.pid ? std::to_string(*t.pid) : "-"; }},
    ThreadColumn{"", "threads",
                 [](const Totals& t) { return t.tid ? "-" : readable_number(t.threads); }},
    ThreadColumn{"", "running", time_cell<&Totals::running_ns>},
    ThreadColumn{"", "runnable", time_cell<&Totals::runnable_ns>},
    ThreadColumn{"", "sleeping", time_cell<&Totals::sleeping_ns>},
    ThreadColumn{"", "blocked", time_cell<&Totals::blocked_ns>},
    ThreadColumn{"of that,", "on I/O", time_cell<&Totals::io_wait_ns>},
    ThreadColumn{"", "off CPU", time_cell<&Totals::off_cpu_ns>, "0 s"},
    ThreadColumn{"", "switches", [](const Totals& t) { return readable_number(t.switches); }},
    ThreadColumn{"wake-up ", "median ", percentile_cell<&Totals::latency_median_ns>, "- "},
    ThreadColumn{"wake-up ", "99% ", percentile_cell<&Totals::latency_p99_ns>, "- "},
    ThreadColumn{"wake-up", "worst", time_cell<&Totals::latency_max_ns>},
    ThreadColumn{"", "energy", [](const Totals& t) { return energy_cell(t.joules); }},
};

void write_states(std::string_view heading, const std::vector<Totals>& rows, Output& output) {
  constexpr std::size_t heading_lines = 2;
  const auto cells_of = [&](const ThreadColumn& column) {
    std::vector<std::string> cells{std::string{column.upper}, std::string{column.lower}};
    std::ranges::transform(rows, std::back_inserter(cells), column.cell_of);
    return cells;
  };
  std::vector<std::string> lines(heading_lines + rows.size());
  add_column(lines, cells_of({"", heading, label_of}), true);
  for (const auto& column : thread_columns)
    if (const auto cells = cells_of(column);
        std::ranges::count(cells, column.nothing) < std::ssize(rows))
      add_column(lines, cells, false);
  if (!trim(lines.front()).empty())
    output.write("\n");
  for (const auto& line : lines)
    output.write(line.substr(0, line.find_last_not_of(' ') + 1) + '\n');
}

std::string waits_of(const Totals& totals) {
  std::vector<std::string> parts;
  parts.reserve(totals.waits.size());
  for (const auto& [function, ns, count] : totals.waits)
    parts.push_back(
        fmt::format("{} {} ({})", printable(function), readable_ns(ns), readable_number(count)));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string wakers_of(const Totals& totals) {
  std::vector<std::string> parts;
  parts.reserve(totals.wakers.size());
  for (const auto& [tid, name, count] : totals.wakers)
    parts.push_back(fmt::format("{} ({})", tid == 0 ? "an interrupt" : thread_label(name, tid),
                                readable_number(count)));
  return fmt::to_string(fmt::join(parts, ", "));
}

void write_causes(std::string_view heading, std::string (*causes_of)(const Totals&),
                  const ThreadSummary& summary, Output& output) {
  std::vector<std::string> labels;
  std::vector<std::string> causes;
  for (const auto* list : {&summary.applications, &summary.threads})
    for (const auto& totals : *list)
      // An application of one thread would only repeat it.
      if (auto text = causes_of(totals); !text.empty() && (totals.tid || totals.threads > 1)) {
        labels.push_back(label_of(totals));
        causes.push_back(std::move(text));
      }
  if (causes.empty())
    return;
  std::vector<std::string> lines(labels.size());
  add_column(lines, labels, true);
  output.write(fmt::format("\n{}\n", heading));
  for (std::size_t line = 0; line < lines.size(); ++line)
    output.write(fmt::format("{}  {}\n", lines[line], causes[line]));
}

std::string thread_notes(const ThreadSummary& summary) {
  auto marks = Mark::none;
  for (const auto& totals : summary.applications)
    marks |= energy_marks(totals.joules);
  auto notes = legend_of(marks);
  if (std::ranges::any_of(summary.applications, &Totals::latency_estimated))
    notes += "  * within 0.4%\n";
  if (summary.switches_only)
    notes += "Only switches were recorded, so wakings and the causes of waits are unknown, and "
             "off CPU includes\nthe wait for a CPU after a waking. Record as root for those.\n";
  return notes + anomaly_lines(summary.anomalies);
}

} // namespace

void write_threads_table(const ThreadSummary& summary, Output& output) {
  const auto [first_ns, last_ns] = summary.range;
  output.write("Thread states over " + readable_ns(last_ns - first_ns));
  if (first_ns > summary.start_ns)
    output.write(", from " + readable_ns(first_ns - summary.start_ns) + " into the recording");
  output.write("\n");
  if (summary.threads.empty()) {
    output.write("No thread was seen.\n");
  } else {
    write_states("application", summary.applications, output);
    write_states("thread[tid]", summary.threads, output);
  }
  write_causes("Waited in (times)", waits_of, summary, output);
  write_causes("Woken by (times)", wakers_of, summary, output);
  if (const auto notes = thread_notes(summary); !notes.empty())
    output.write('\n' + notes);
}

} // namespace ergon

#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

/// One field of a line, before it is written in a format.
struct RecordField {
  enum class Form { literal, text, json };

  std::string_view name;
  Form form;
  std::string value; ///< Empty for null.
};

RecordField number_field(std::string_view name, ThreadTotals::Known number) {
  return {name, RecordField::Form::literal, number ? std::to_string(*number) : ""};
}

RecordField text_field(std::string_view name, std::string_view text) {
  return {name, RecordField::Form::text, std::string{text}};
}

template <class Item, class Object>
RecordField list_field(std::string_view name, const std::vector<Item>& items, Object object_of) {
  std::string list;
  for (const auto& item : items)
    list += (list.empty() ? "" : ",") + object_of(item);
  return {name, RecordField::Form::json, '[' + list + ']'};
}

std::string wait_object(const ThreadTotals::Wait& wait) {
  return fmt::format(R"({{"function":{},"ns":{},"count":{}}})", json_string(wait.function), wait.ns,
                     wait.count);
}

std::string waker_object(const ThreadTotals::Waker& waker) {
  return fmt::format(R"({{"tid":{},"name":{},"count":{}}})", waker.tid,
                     waker.name.empty() ? "null" : json_string(waker.name), waker.count);
}

std::vector<RecordField> fields_of(const ThreadSummary& summary, const ThreadTotals& totals) {
  using Form = RecordField::Form;
  const auto joules = totals.joules;
  return {text_field("type", totals.tid ? "thread" : "application"),
          number_field("time_ns", summary.range.last_ns),
          number_field("interval_ns", summary.range.last_ns - summary.range.first_ns),
          text_field("kind", to_string(totals.kind)),
          text_field("target", totals.application),
          number_field("tid", totals.tid),
          number_field("pid", totals.pid),
          text_field("name", totals.name),
          number_field("threads", totals.threads),
          number_field("running_ns", totals.running_ns),
          number_field("runnable_ns", totals.runnable_ns),
          number_field("sleeping_ns", totals.sleeping_ns),
          number_field("blocked_ns", totals.blocked_ns),
          number_field("off_cpu_ns", totals.off_cpu_ns),
          number_field("io_wait_ns", totals.io_wait_ns),
          number_field("switches", totals.switches),
          number_field("wakeups", totals.wakeups),
          number_field("latency_median_ns", totals.latency_median_ns),
          number_field("latency_p99_ns", totals.latency_p99_ns),
          number_field("latency_max_ns", totals.latency_max_ns),
          {"latency_estimated", Form::literal, fmt::to_string(totals.latency_estimated)},
          {"joules", Form::literal, joules.known() ? fmt::format("{:.9f}", joules.value) : ""},
          text_field("power_source", joules.power_source()),
          {"flags", Form::json,
           joules.known() && joules.has(Mark::partial) ? R"({"joules":["partial"]})" : ""},
          list_field("blocking_functions", totals.waits, wait_object),
          list_field("wakers", totals.wakers, waker_object)};
}

using CellOf = std::string (*)(const RecordField&);

std::string line_of(const std::vector<RecordField>& fields, CellOf cell_of) {
  std::vector<std::string> cells;
  cells.reserve(fields.size());
  for (const auto& field : fields)
    cells.push_back(cell_of(field));
  return fmt::to_string(fmt::join(cells, ","));
}

void write_lines(const ThreadSummary& summary, Output& output, CellOf cell_of,
                 std::string_view opening, std::string_view closing) {
  for (const auto* list : {&summary.applications, &summary.threads})
    for (const auto& totals : *list)
      output.write(
          fmt::format("{}{}{}\n", opening, line_of(fields_of(summary, totals), cell_of), closing));
}

} // namespace

void write_threads_json(const ThreadSummary& summary, Output& output) {
  const auto member = [](const RecordField& field) {
    const auto value =
        field.form == RecordField::Form::text ? json_string(field.value) : field.value;
    return fmt::format("\"{}\":{}", field.name, field.value.empty() ? "null" : value);
  };
  write_lines(summary, output, member, "{", "}");
}

void write_threads_csv(const ThreadSummary& summary, Output& output) {
  const auto heading = [](const RecordField& field) { return std::string{field.name}; };
  const auto cell = [](const RecordField& field) {
    return field.form == RecordField::Form::literal ? field.value : csv_cell(field.value);
  };
  output.write(line_of(fields_of(summary, {}), heading) + '\n');
  write_lines(summary, output, cell, "", "");
}

} // namespace ergon

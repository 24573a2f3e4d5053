#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/reports/records.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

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

void write_lines(const ThreadSummary& summary, Output& output,
                 std::string (*line_of)(std::span<const RecordField>)) {
  for (const auto* list : {&summary.applications, &summary.threads})
    for (const auto& totals : *list)
      output.write(line_of(fields_of(summary, totals)));
}

} // namespace

void write_threads_json(const ThreadSummary& summary, Output& output) {
  write_lines(summary, output, json_line);
}

void write_threads_csv(const ThreadSummary& summary, Output& output) {
  output.write(csv_header(fields_of(summary, {})));
  write_lines(summary, output, csv_line);
}

} // namespace ergon

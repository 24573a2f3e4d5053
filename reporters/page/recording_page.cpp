#include <ergon/reporters/page/page.hpp>

#include <ergon/reporters/exports/exports.hpp>
#include <ergon/reporters/page/page_text.hpp>
#include <ergon/reporters/page/parts.hpp>

#include <fmt/chrono.h>

namespace ergon::page {

using namespace recording;

namespace {

std::vector<std::string> facts_of(const Description& about, std::int64_t start_ns) {
  std::vector<std::string> facts;
  const auto add = [&facts](std::string_view name, const std::string& value) {
    if (!value.empty())
      facts.push_back(fmt::format("{}{}", name, value));
  };
  if (about.imported)
    add("", "An imported trace");
  else
    add("", fmt::format("{:%F %T} UTC", fmt::gmtime(std::time_t{start_ns / 1'000'000'000})));
  add("", about.machine.cpu_model);
  add("", about.about.guest ? "guest of a virtual machine" : "");
  add("kernel ", about.kernel);
  add("back end ", about.imported ? "" : about.about.backend);
  add("formula ", about.imported ? "" : about.about.formula);
  add("", about.writer);
  return facts;
}

/// Some kernels leave a few switches a second unannounced, and each spoils one turn on a CPU.
bool is_slight(Anomaly anomaly, std::uint64_t count, TimeRange extent) {
  constexpr double few = 10;
  const auto seconds =
      (static_cast<double>(extent.last_ns) - static_cast<double>(extent.first_ns)) / 1e9;
  return (anomaly == Anomaly::switches_missed || anomaly == Anomaly::thread_state_gaps) &&
         static_cast<double>(count) <= few * (1 + seconds);
}

std::string_view loss_of(std::size_t anomaly, std::uint64_t count, TimeRange extent) {
  if (anomaly_table.at(anomaly).severity == Severity::info)
    return "none";
  return is_slight(static_cast<Anomaly>(anomaly), count, extent) ? "slight" : "serious";
}

std::string anomalies_of(const Reader& reader, TimeRange extent) {
  const auto counts = read_stats(reader.database());
  std::vector<std::string> items;
  for (std::size_t i = 0; i < counts.size(); ++i)
    if (const auto& anomaly = anomaly_table.at(i); counts.at(i) != 0)
      items.push_back(object_of({{"name", text_of(anomaly.name)},
                                 {"count", count_of(counts.at(i))},
                                 {"description", text_of(anomaly.description)},
                                 {"loss", text_of(loss_of(i, counts.at(i), extent))}}));
  return array_of(items);
}

} // namespace

TimeRange extent_of(const CallStore& store) {
  const auto all = exports::extent_of(store);
  if (!all)
    throw Error{store.reader().name() + " holds nothing to show"};
  return *all;
}

std::string of_recording(const CallStore& store, TimeRange range, std::string_view title) {
  const auto& reader = store.reader();
  const auto extent = extent_of(store);
  range = {std::max(range.first_ns, extent.first_ns), std::min(range.last_ns, extent.last_ns)};
  const Scope scope{reader, range, extent.first_ns};
  const auto ticks = ticks_part(scope);
  const auto threads = threads_part(scope);
  const auto profiles = profiles_part(store, range);
  if (!ticks && !threads && profiles.empty())
    throw Error{reader.name() + " holds nothing to show in that time"};
  return page_around(
      object_of({{"title", text_of(title)},
                 {"facts", texts_of(facts_of(reader.description(), extent.first_ns))},
                 {"finished", truth_of(reader.description().finished)},
                 {"anomalies", anomalies_of(reader, extent)},
                 {"from", integer_of(range.first_ns - scope.origin_ns)},
                 {"to", integer_of(range.last_ns - scope.origin_ns)},
                 {"ticks", ticks.value_or("null")},
                 {"threads", threads.value_or("null")},
                 {"profiles", array_of(profiles)}}));
}

} // namespace ergon::page

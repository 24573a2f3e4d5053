#include <ergon/tests/fleet/fleet.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/tests/reporters/written.hpp>

#include <csignal>
#include <fmt/format.h>

namespace ergon::test {

std::map<std::string, double> series_in(std::string_view page, const Words& parts) {
  std::map<std::string, double> found;
  while (!page.empty()) {
    const auto line = take_until(page, '\n');
    if (!line.starts_with('#') &&
        std::ranges::all_of(parts, [&](const auto& part) { return contains(line, part); }))
      found.emplace(line.substr(0, line.rfind(' ')),
                    parse_number<double>(line.substr(line.rfind(' '))).value());
  }
  return found;
}

double value_in(std::string_view page, const Words& parts) {
  const auto found = series_in(page, parts);
  REQUIRE(found.size() <= 1);
  return found.empty() ? NAN : found.begin()->second;
}

void check_with_promtool(const std::string& page) {
  const auto promtool = find_server("promtool");
  if (!promtool)
    return skip("promtool is not here");
  Started linter{{*promtool, "check", "metrics"}};
  linter.send(page);
  const auto verdict = linter.finish();
  CHECK(verdict.out + verdict.err == "");
  CHECK(verdict.status == 0);
}

HttpReply ask(const HttpRequest& request) {
  ::setenv("no_proxy", "127.0.0.1,localhost", 1);
  auto patient = request;
  patient.timeout = std::chrono::seconds{30};
  try {
    return HttpClient{}.send(patient);
  } catch (const Error& error) {
    return {0, error.what()};
  }
}

std::string scrape(const std::string& address) {
  const auto reply = ask({.url = "http://" + address + "/metrics", .most_bytes = 64 << 20});
  REQUIRE_MESSAGE(reply.status == 200, reply.body);
  return reply.body;
}

std::string scrape_after_ticks(const std::string& address, const std::string& monitor) {
  const Words ticks{"ergon_ticks_total", monitor.empty() ? "" : '"' + monitor + '"'};
  auto page = scrape(address);
  const double goal = std::fmax(value_in(page, ticks), 0) + 2;
  REQUIRE(eventually([&] { return value_in(page = scrape(address), ticks) >= goal; }));
  return page;
}

std::string form_field(const std::string& key, std::string_view value) {
  auto field = key + "=";
  for (const char letter : value)
    field += fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  return field;
}

Frame tick_of(const Words& applications, std::int64_t number) {
  std::vector<Row> rows;
  std::map<std::size_t, Figure> seconds;
  std::map<std::size_t, Figure> joules{{machine_row, {10, Mark::measured}}};
  for (const auto& name : applications) {
    seconds[first_target_row + rows.size()] = {1};
    joules[first_target_row + rows.size()] = {3, Mark::attributed};
    rows.push_back({Kind::app, name});
  }
  auto frame = frame_of(rows, (1'700'000'000 + 2 * number) * 1'000'000'000);
  frame.tick.mergeable = true;
  fill(frame, seconds_column, seconds);
  fill(frame, joules_column, joules);
  return frame;
}

std::unique_ptr<Reporter> start_reporter(const Recipe<Reporter>& recipe, bool shows_machine) {
  auto reporter = recipe.make();
  reporter->start({"bpf", "share", false, shows_machine});
  return reporter;
}

Outcome terminate(Started& ergon) {
  ergon.signal(SIGTERM);
  auto outcome = ergon.finish();
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  return outcome;
}

std::size_t times_in(std::string_view text, std::string_view part) {
  std::size_t times = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++times;
  return times;
}

} // namespace ergon::test

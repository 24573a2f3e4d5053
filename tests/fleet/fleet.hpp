#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/bus/system/http.hpp>
#include <ergon/tests/app/live/live.hpp>
#include <ergon/tests/support/servers.hpp>

namespace ergon::test {

/// All that could end a name, or give it a meaning, in one format or another.
inline const std::string hostile_name = "=a b,\"c\"\\\n\x1b[2J\xff</script>{\xc3\xa9}\\";

/// The series of a page of metrics whose text contains all of `parts`, with their values.
[[nodiscard]] std::map<std::string, double> series_in(std::string_view page, const Words& parts);

/// The value of the one series that `series_in` finds, or NaN if there is none.
[[nodiscard]] double value_in(std::string_view page, const Words& parts);

/// Fails the test unless Prometheus's own linter accepts the page.
void check_with_promtool(const std::string& page);

/// Sends a request to a server of ours. Without a reply, the status is 0.
[[nodiscard]] HttpReply ask(const HttpRequest& request);

[[nodiscard]] std::string scrape(const std::string& address);

/// Returns a page on which each running monitor has ticked twice more.
std::string scrape_after_ticks(const std::string& address, const std::string& monitor = {});

/// Returns KEY=VALUE as a form has it.
[[nodiscard]] std::string form_field(const std::string& key, std::string_view value);

/// A tick of two seconds, in which each of these applications used one of CPU and 3 J, and the
/// machine 10 J. `number` says which tick it is.
[[nodiscard]] Frame tick_of(const Words& applications, std::int64_t number);

[[nodiscard]] std::unique_ptr<Reporter> start_reporter(const Recipe<Reporter>& recipe,
                                                       bool shows_machine = false);

/// Ends a monitor with SIGTERM, and checks that it ends well.
Outcome terminate(Started& ergon);

[[nodiscard]] std::size_t times_in(std::string_view text, std::string_view part);

} // namespace ergon::test

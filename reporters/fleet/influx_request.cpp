#include <ergon/reporters/fleet/influx_request.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace ergon::fleet {

namespace {

[[noreturn]] void refuse_url(std::string_view fault) {
  throw UsageError{fmt::format("--influx {}; write http://HOST:8086?db=NAME for the 1.x API, or "
                               "http://HOST:8086?org=NAME&bucket=NAME for 2.x",
                               fault)};
}

[[noreturn]] void refuse_credentials() {
  throw UsageError{"--influx takes no credentials in its URL, where other users could read them; "
                   "put the token, or USER:PASSWORD, in INFLUX_TOKEN or in --influx-token-file"};
}

std::map<std::string, std::string> parameters_of(std::string_view query) {
  const std::vector<std::string> known{"db",  "rp",    "consistency", "precision",
                                       "org", "orgID", "bucket"};
  std::map<std::string, std::string> parameters;
  while (!query.empty()) {
    auto value = take_until(query, '&');
    const std::string key{take_until(value, '=')};
    if (const auto word = lower_case(key); word == "u" || word == "p" || word == "token")
      refuse_credentials();
    if (std::ranges::count(known, key) == 0)
      reject_name("--influx parameter", key, known);
    if (value.empty() || !parameters.emplace(key, value).second)
      refuse_url(fmt::format("needs one value for {}", key));
  }
  return parameters;
}

} // namespace

std::string influx_write_url(std::string_view typed) {
  typed = trim(typed);
  auto query = typed;
  auto base = take_until(query, '?');
  if (base.find('@') != std::string_view::npos)
    refuse_credentials();
  const auto lowered = lower_case(base);
  const auto host = lowered.find("://") + 3;
  if ((!lowered.starts_with("http://") && !lowered.starts_with("https://")) ||
      host == base.size() || base[host] == '/' || base[host] == ':')
    refuse_url("takes an http or https URL");
  if (typed.find_first_of(" #") != std::string_view::npos || printable(typed) != typed)
    refuse_url("needs a space, # or control character in its URL written as %XX");
  const auto parameters = parameters_of(query);
  if (const auto precision = parameters.find("precision");
      precision != parameters.end() && precision->second != "ns" && precision->second != "n")
    refuse_url("writes nanoseconds, and takes no other precision");
  if (parameters.contains("db") == parameters.contains("bucket"))
    refuse_url("needs either a database or a bucket");
  for (const std::string_view ending : {"/", "/write", "/api/v2"})
    if (base.ends_with(ending) && base.size() - ending.size() > host)
      base.remove_suffix(ending.size());
  return fmt::format("{}{}/write?{}", base, parameters.contains("db") ? "" : "/api/v2", query);
}

HttpRequest influx_request(const std::string& write_url, const std::string& token) {
  if (printable(token) != token)
    throw UsageError{"the InfluxDB token must be one line of text"};
  HttpRequest request{.url = write_url,
                      .timeout = std::chrono::seconds{20},
                      .most_bytes = 16 << 20,
                      .headers = {"Content-Type: text/plain; charset=utf-8", "Expect:"}};
  // Before 1.8, InfluxDB takes a password only by basic authentication.
  if (token.find(':') != std::string::npos && write_url.find("/api/v2/write?") == std::string::npos)
    request.basic_credentials = token;
  else if (!token.empty())
    request.headers.push_back("Authorization: Token " + token);
  return request;
}

} // namespace ergon::fleet

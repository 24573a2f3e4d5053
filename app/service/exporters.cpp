#include <ergon/app/service/exporters.hpp>

#include <ergon/app/command.hpp>
#include <ergon/app/service/text_file.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

std::string influx_token(const Arguments& arguments) {
  const auto file = arguments.text("influx-token-file");
  if (!file) {
    const char* variable = std::getenv("INFLUX_TOKEN");
    return std::string{trim(variable == nullptr ? "" : variable)};
  }
  std::string token{trim(read_text_file(*file, "the token file"))};
  if (token.empty() || printable(token) != token)
    throw UsageError{
        fmt::format("{} must hold the token, or USER:PASSWORD, on one line", printable(*file))};
  return token;
}

} // namespace

void describe_export_options(Options& options) {
  options.add(
      "Databases",
      {{"prometheus", "[HOST:]PORT", "serve /metrics; without a host, on loopback only"},
       {"influx", "URL", "write to http://HOST:8086?db=NAME, or ?org=NAME&bucket=NAME for 2.x"},
       {"influx-token-file", "FILE", "its token or USER:PASSWORD, in place of INFLUX_TOKEN"}});
}

void Exporters::take_over(const Exporters& earlier, const Arguments& arguments,
                          const std::string& monitor) {
  if (const auto address = arguments.text("prometheus")) {
    if (const auto server = earlier.servers_.find(*address); server != earlier.servers_.end())
      servers_.insert(*server);
    else if (const auto old = earlier.addresses_.find(monitor); old != earlier.addresses_.end())
      left_behind_[monitor] = earlier.servers_.at(old->second);
  }
  if (const auto url = arguments.text("influx"); url && earlier.writers_.contains(*url))
    writers_.insert(*earlier.writers_.find(*url));
}

void Exporters::add(const Arguments& arguments, MonitorSettings& settings,
                    const std::string& monitor) {
  if (const auto url = arguments.text("influx")) {
    const auto token = influx_token(arguments);
    if (!writers_.contains(*url))
      writers_.emplace(*url, Writer{InfluxWriter{{.url = *url, .token = token}}});
    writers_.at(*url).token = token;
    settings.reporters.push_back(writers_.at(*url).influx.reporter(monitor));
  }
  if (const auto address = arguments.text("prometheus"))
    settings.reporters.push_back(server_at(*address, monitor).metrics().reporter(monitor));
}

const PrometheusServer& Exporters::server_at(const std::string& address,
                                             const std::string& monitor) {
  addresses_[monitor] = address;
  if (servers_.contains(address))
    return *servers_.at(address);
  // Totals move to the new address, unless they are still served, or have moved elsewhere.
  const auto old = left_behind_[monitor].lock();
  const bool moves = old && std::ranges::none_of(servers_, [&](const auto& entry) {
                       return entry.second->metrics() == old->metrics();
                     });
  const auto server = moves ? std::make_shared<PrometheusServer>(address, *old)
                            : std::make_shared<PrometheusServer>(address);
  const auto colon = address.rfind(':');
  say(fmt::format("serving http://{}:{}/metrics",
                  colon == std::string::npos || colon == 0 ? "127.0.0.1"
                                                           : printable(address.substr(0, colon)),
                  server->port()));
  return *(servers_[address] = server);
}

void Exporters::renew_tokens() const {
  for (const auto& [url, writer] : writers_)
    writer.influx.set_token(writer.token);
}

} // namespace ergon::app

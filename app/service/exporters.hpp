#pragma once

#include <ergon/actors/settings.hpp>
#include <ergon/app/arguments.hpp>
#include <ergon/reporters/fleet/influx.hpp>
#include <ergon/reporters/fleet/prometheus.hpp>

namespace ergon::app {

void describe_export_options(Options& options);

/// The Prometheus servers and InfluxDB writers of a set of monitors: one for each address. The set
/// that follows a reload takes over those that it names too, with their totals and waiting points.
class Exporters {
public:
  /// Takes over from `earlier` what a monitor's options name. Do so for all monitors before `add`.
  void take_over(const Exporters& earlier, const Arguments& arguments, const std::string& monitor);

  /// Adds the reporters that a monitor's options ask for, and starts what they need.
  void add(const Arguments& arguments, MonitorSettings& settings, const std::string& monitor = {});

  /// Gives the writers that were taken over the tokens that `add` has read.
  void renew_tokens() const;

private:
  struct Writer {
    InfluxWriter influx;
    std::string token;
  };

  const PrometheusServer& server_at(const std::string& address, const std::string& monitor);

  std::map<std::string, std::shared_ptr<PrometheusServer>> servers_; ///< By address.
  std::map<std::string, Writer> writers_;                            ///< By URL.
  std::map<std::string, std::string> addresses_;                     ///< By monitor.

  /// By monitor: the earlier server of one that has moved to another address.
  std::map<std::string, std::weak_ptr<PrometheusServer>> left_behind_;
};

} // namespace ergon::app

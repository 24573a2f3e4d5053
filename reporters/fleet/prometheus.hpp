#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>

#include <chrono>

namespace ergon {

/// The totals of any number of monitors, in Prometheus's text format. Copies share them, and they
/// outlive the monitors. Any thread may call any method.
class Metrics {
public:
  using Clock = std::function<std::chrono::steady_clock::time_point()>;

  explicit Metrics(Clock clock = std::chrono::steady_clock::now);

  /// Monitors that run side by side need different names, which go in the label `monitor`. One
  /// that takes the name of an earlier one continues its totals.
  [[nodiscard]] Recipe<Reporter> reporter(const std::string& monitor = {}) const;

  /// The totals as of each monitor's latest tick. It measures nothing.
  [[nodiscard]] std::shared_ptr<const std::string> page() const;

  /// Whether the two share their totals.
  bool operator==(const Metrics&) const = default;

  class Store;

private:
  std::shared_ptr<Store> store_;
};

/// Serves metrics at /metrics from a thread of its own, for as long as it lives.
///
///     PrometheusServer server{"9797"};
///     auto monitor = meter.monitor({.by = Split::workload,
///                                   .reporters = {server.metrics().reporter()}});
class PrometheusServer {
public:
  /// `address` is [HOST:]PORT, and loopback without a host. Throws an Error if it cannot listen.
  explicit PrometheusServer(std::string_view address, Metrics metrics = Metrics{});

  /// Serves the metrics of a server that is about to end, and may take its port.
  PrometheusServer(std::string_view address, const PrometheusServer& replaced);
  PrometheusServer(const PrometheusServer&) = delete;
  PrometheusServer& operator=(const PrometheusServer&) = delete;
  ~PrometheusServer();

  [[nodiscard]] const Metrics& metrics() const { return metrics_; }

  /// The kernel's choice, if the port was given as 0.
  [[nodiscard]] int port() const { return port_; }

private:
  class Daemon;

  PrometheusServer(std::string_view address, Metrics metrics, int replaced_socket);

  Metrics metrics_;
  int socket_ = -1; ///< The daemon's.
  int port_ = 0;
  std::unique_ptr<Daemon> daemon_;
};

} // namespace ergon

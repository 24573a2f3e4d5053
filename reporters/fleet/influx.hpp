#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>

#include <chrono>

namespace ergon {

namespace fleet {
class InfluxSender;
}

struct InfluxSettings {
  /// As http://HOST:8086?db=NAME for the 1.x API, or http://HOST:8086?org=NAME&bucket=NAME for 2.x.
  /// It may not hold credentials.
  std::string url;
  std::string token;                   ///< An API token, or USER:PASSWORD for 1.x.
  std::string host;                    ///< The tag `host`. If empty, this machine's name.
  std::size_t buffer_bytes = 32 << 20; ///< Past this, the oldest points are dropped and counted.

  /// The least time between batches that are not full, and the first pause after a failure.
  std::chrono::milliseconds pace{1000};

  /// How long the end of the last monitor waits for a server that takes nothing.
  std::chrono::milliseconds patience{5000};
};

/// Writes the ticks of any number of monitors to one database, from a thread of its own. Copies
/// share a buffer, which keeps the points while the server is away.
///
///     InfluxWriter influx{{.url = "http://localhost:8086?db=ergon"}};
///     auto monitor = meter.monitor({.by = Split::workload, .reporters = {influx.reporter()}});
class InfluxWriter {
public:
  /// Throws a UsageError for a URL or token that cannot work. It does not connect.
  explicit InfluxWriter(InfluxSettings settings);

  /// `monitor` becomes a tag. If points are unwritten when the last reporter finishes, its monitor
  /// fails.
  [[nodiscard]] Recipe<Reporter> reporter(const std::string& monitor = {}) const;

  /// Uses this token from now on, for the points that are waiting too.
  void set_token(const std::string& token) const;

private:
  std::string host_;
  std::shared_ptr<fleet::InfluxSender> sender_;
};

} // namespace ergon

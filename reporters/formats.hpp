#pragma once

#include <ergon/bus/formula.hpp>
#include <ergon/bus/machine.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/reporters/output.hpp>

namespace ergon {

struct FormatSettings {
  std::string format = "table";
  bool ticks = true; ///< If not set, only the summary is written.
  Topology topology; ///< For hwpc, whose reports are by socket and CPU.
  std::string host;  ///< For hwpc: the sensor's name.
};

/// Throws a UsageError for an unknown format.
[[nodiscard]] std::unique_ptr<Reporter> make_reporter(const FormatSettings& settings,
                                                      std::shared_ptr<Output> output);

[[nodiscard]] std::vector<std::string> format_names();

/// What the sensors should read for hwpc. Leave out the events that the machine cannot count.
[[nodiscard]] Needs hwpc_needs(const Topology& topology);

} // namespace ergon

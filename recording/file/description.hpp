#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/recording/file/database.hpp>

namespace ergon::recording {

/// What a recording says of itself, in the tables `about` and `cpus`.
struct Description {
  About about;
  Machine machine;            ///< Empty for an import.
  std::string writer;         ///< The program and its version.
  std::string kernel;         ///< Its release and architecture.
  bool imported = false;      ///< It has no ticks, and its times are those of the trace.
  bool threads = false;       ///< Scheduler events were asked for.
  bool whole_machine = false; ///< As in SchedBatch.
  bool switches_only = false; ///< As in SchedBatch.
  bool finished = false;      ///< Its writer came to an orderly end.

  /// How long a tick is, where frames are joined to make one. Zero if each frame is a tick.
  std::int64_t tick_ns = 0;
};

void write_description(Database& database, const Description& description);
[[nodiscard]] Description read_description(const Database& database);

/// Fills the table `stats`. Without counts, every value is null.
void write_stats(Database& database, const std::optional<AnomalyCounts>& counts);
[[nodiscard]] AnomalyCounts read_stats(const Database& database);

} // namespace ergon::recording

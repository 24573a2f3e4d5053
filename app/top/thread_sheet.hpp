#pragma once

#include <ergon/reporters/top/sheet.hpp>
#include <ergon/sensors/members/thread_survey.hpp>

namespace ergon::app {

/// Returns threads as a table. Each gets the watts that its share of a CPU costs in their row.
[[nodiscard]] top::Sheet thread_sheet(const std::vector<SeenThread>& threads, Figure watts_per_cpu);

/// Returns a line such as "12 threads: 1 running, 11 sleeping".
[[nodiscard]] std::string thread_census(const std::vector<SeenThread>& threads);

} // namespace ergon::app

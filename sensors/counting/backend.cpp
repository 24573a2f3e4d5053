#include <ergon/sensors/counting/backend.hpp>

namespace ergon {

void credit_count(const Accounts& accounts, const CellLayout& layout, std::size_t measure, int core,
                  Figure count) {
  credit(accounts, layout.cell(measure), count);
  if (core >= 0 && core < layout.cores)
    credit(accounts, layout.cell(measure, core), count);
}

void note_multiplexing(Figure count, Diagnostics& diagnostics) {
  if (!count.known())
    diagnostics.count(Anomaly::counters_unscheduled, 1);
  else if (count.has(Mark::scaled))
    diagnostics.count(Anomaly::counters_scaled, 1);
}

} // namespace ergon

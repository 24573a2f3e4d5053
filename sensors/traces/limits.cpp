#include <ergon/sensors/traces/limits.hpp>

#include <ergon/bus/error.hpp>

#include <fmt/format.h>

namespace ergon::traces {

void Limit::refuse() const {
  throw Error{fmt::format("the trace has over {} {}, which is the limit of an import",
                          fmt::group_digits(most), what)};
}

} // namespace ergon::traces

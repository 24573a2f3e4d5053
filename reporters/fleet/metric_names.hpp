#pragma once

#include <ergon/bus/column.hpp>
#include <ergon/bus/figure.hpp>

#include <vector>

namespace ergon::fleet {

/// How a series follows its column.
enum class Course {
  counter,   ///< Adds up the ticks, and never falls.
  tally,     ///< Adds up the ticks, which may be negative.
  rate,      ///< The latest tick's figure over its seconds. It is 0 for a row that has gone.
  occupancy, ///< The latest tick's figure. It is 0 for a row that has gone.
  level,     ///< The latest tick's figure. A row that has gone has none.
};

/// One series of each row that has a figure for it.
struct Metric {
  std::string name; ///< What follows "ergon_target_", "ergon_machine_" and so on.
  std::string help;
  Course course = Course::counter;
  std::string labels; ///< Each with a comma after it.
  double factor = 1; ///< Turns the column's unit into the base unit. With 0, each tick counts as 1.
};

/// Returns the metrics that a figure with these marks adds to, which may be none.
[[nodiscard]] std::vector<Metric> metrics_of(const Column& column, Mark marks);

/// Escapes text for the inside of a label's quotes.
[[nodiscard]] std::string label_text(std::string_view text);

/// Returns `key="text",` for text that is escaped already.
[[nodiscard]] std::string label(std::string_view key, std::string_view escaped);

} // namespace ergon::fleet

#pragma once

#include <ergon/sensors/regions/odometer.hpp>

#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ergon {

/// What a region cost, or all the regions of one name.
class Cost {
public:
  using Events = std::shared_ptr<const std::vector<std::string>>;

  Cost() = default;

  /// All that was used between two readings of these events.
  Cost(Events events, const Odometers& start, const Odometers& end);

  std::uint64_t calls = 1;
  double wall_seconds = 0;
  Figure cpu_seconds;
  Figure joules; ///< CPU package energy above idle. `joules.power_source()` names its source.

  /// There is a meter, but the region was too short for it, so `joules` is an estimate. Of a
  /// total: at least one region was.
  bool too_short = false;

  [[nodiscard]] std::span<const std::string> events() const;

  /// In the order of `events`.
  [[nodiscard]] std::span<const Figure> counts() const { return {counts_.data(), events().size()}; }

  /// Throws a UsageError for an event that was not asked for.
  [[nodiscard]] Figure count(std::string_view event) const;

private:
  Events events_;
  std::array<Figure, most_region_events> counts_;
};

/// One line for a person to read.
[[nodiscard]] std::string to_string(const Cost& cost);
std::ostream& operator<<(std::ostream& out, const Cost& cost);

} // namespace ergon

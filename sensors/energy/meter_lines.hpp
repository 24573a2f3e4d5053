#pragma once

#include <ergon/sensors/energy/power_feed.hpp>
#include <ergon/sensors/energy/worker.hpp>

namespace ergon {

/// Cuts the bytes from a meter into lines, and feeds the watts of each.
class MeterLines {
public:
  explicit MeterLines(PowerFeed& feed) : feed_{feed} {}

  void add(std::string_view bytes);

  /// Takes what is left as a whole line.
  void finish();

  /// Says that the bytes begin in the middle of a line, whose end could pass for a number.
  void drop_first_line() { dropping_ = true; }

  /// Adds all that comes from a descriptor until its end, a long silence or the stop signal.
  void pump(const Descriptor& input, const StopSignal& stop);

private:
  PowerFeed& feed_;
  std::string line_;
  bool dropping_ = false;
};

} // namespace ergon

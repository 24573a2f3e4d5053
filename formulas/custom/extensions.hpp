#pragma once

#include <ergon/bus/formula.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/bus/sensor.hpp>

#include <functional>

namespace caf {
class actor_system;
}

namespace ergon {

/// One figure that a custom formula gives for each row. It appears under `values`.
struct Value {
  std::string name;
  std::string unit;
  Total total = Total::sum;
};

/// All that Ergon must know of a custom formula before it runs.
struct Declaration {
  std::string name;
  std::vector<std::string> events;   ///< Counted for it, beside those that the user asked for.
  std::vector<std::string> consumes; ///< The values of other formulas, or fields such as "joules".
  std::vector<Value> outputs;
  bool machine = false;  ///< It reads the machine's row, even where that is not shown.
  bool per_core = false; ///< It reads each core's counters.
};

/// The monitor that a custom part is made for.
struct Host {
  MonitorId monitor = 0;
  Selection selection;
  caf::actor_system* actors = nullptr;
};

/// A formula of the user's. Each monitor makes its own, and another whenever one throws. It runs on
/// a thread of its own with a copy of each frame, to which it adds its outputs as columns of
/// Section::value. Nothing else that it does to the frame has any effect.
struct CustomFormula {
  Declaration declaration;
  std::function<std::unique_ptr<Formula>(const Host&)> make;
};

/// A sensor of the user's, which is run as a CustomFormula is. A replay leaves its values unknown.
struct CustomSensor {
  std::string name;
  std::vector<Value> outputs;
  std::function<std::unique_ptr<Sensor>()> make;
};

/// An output format of the user's.
struct CustomFormat {
  /// Sends text to where the results go. It throws FatalError once that is no longer possible.
  using Write = std::function<void(std::string_view)>;

  std::string name;
  std::function<std::unique_ptr<Reporter>(Write)> make;
};

/// A reporter that gets the results beside the output, whatever its format.
struct CustomReporter {
  std::string name;
  std::function<std::unique_ptr<Reporter>(caf::actor_system&)> make;
};

/// What a program or a plugin adds to a monitor. The order within each list does not matter.
struct Extensions {
  std::vector<CustomFormula> formulas;
  std::vector<std::string> expressions; ///< Each as NAME=EXPR or NAME[UNIT]=EXPR.
  std::vector<CustomSensor> sensors;
  std::vector<CustomReporter> reporters;
  std::vector<CustomFormat> formats;
};

} // namespace ergon

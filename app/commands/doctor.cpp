#include <ergon/actors/checkup.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon::app {

namespace {

int run_doctor(const Arguments& arguments) {
  if (!arguments.operands().empty())
    throw UsageError{fmt::format("doctor takes no '{}'", printable(arguments.operands()[0]))};
  for (const auto& finding : examine_machine(meter_settings(arguments))) {
    fmt::print("{:<3} {:<18} {}\n", finding.works ? "ok" : "no", finding.subject,
               printable(finding.detail));
    for (const auto& command : finding.remedy)
      fmt::print("{:<18} {} {}\n", "", &command == finding.remedy.data() ? "fix:" : "    ",
                 command);
  }
  return 0;
}

} // namespace

Command doctor_command() {
  return {"doctor",
          "",
          "say what works here, what does not, and what would fix it",
          "  ergon doctor\n"
          "  ergon doctor --meter wall=file:/run/watts\n",
          describe_machine_options,
          run_doctor};
}

} // namespace ergon::app

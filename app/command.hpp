#pragma once

#include <ergon/app/arguments.hpp>

namespace ergon::app {

/// One of the words that can follow `ergon`.
struct Command {
  std::string_view name;
  std::string_view operands; ///< As its usage line shows them.
  std::string_view purpose;
  std::string_view examples;
  void (*describe)(Options& options);
  int (*run)(const Arguments& arguments); ///< Returns the exit status.

  /// Its first operand starts another program's command line, so no later word is an option.
  bool wraps_command = false;
};

[[nodiscard]] Command monitor_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command compare_command();
[[nodiscard]] Command top_command();
[[nodiscard]] Command record_command();
[[nodiscard]] Command import_command();
[[nodiscard]] Command report_command();
[[nodiscard]] Command query_command();
[[nodiscard]] Command export_command();
[[nodiscard]] Command replay_command();
[[nodiscard]] Command calibrate_command();
[[nodiscard]] Command events_command();
[[nodiscard]] Command doctor_command();

/// Prints "ergon: TEXT" on standard error.
void say(const std::string& text);

} // namespace ergon::app

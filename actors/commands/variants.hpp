#pragma once

#include <ergon/reporters/experiments/experiment.hpp>

namespace ergon {

/// A name that commands mention as {NAME}, and the values that it takes.
struct SweptParameter {
  std::string name;
  std::vector<std::string> values;

  /// From a list such as "a,b,c", in which "\," is a comma.
  [[nodiscard]] static SweptParameter listed(std::string name, std::string_view list);

  /// From `first` up to `last` at most.
  [[nodiscard]] static SweptParameter ranged(std::string name, double first, double last,
                                             double step);
};

/// What the user asked to run. Both lists of commands and of names may mention parameters.
struct CommandSet {
  /// Each is a program and its arguments, or, if `as_text` is set, one line as typed at a shell.
  std::vector<std::vector<std::string>> commands;
  bool as_text = false;
  std::vector<std::string> preparations; ///< None, one for all commands, or one for each.
  std::vector<std::string> names;        ///< None, or one for each command.
  std::vector<SweptParameter> parameters;
  std::string shell; ///< If empty, /bin/sh where a command needs it.
};

/// One command, with one value for each parameter that it mentions.
struct CommandVariant {
  std::string name;
  std::string text;
  std::string preparation;
  SweptValues parameters;
  std::vector<std::string> arguments;
  std::vector<std::string> preparation_arguments;
  std::string shell; ///< What runs it, or empty.
};

/// Returns each command with each combination of values. If one needs a shell all get it, so that
/// they bear the same cost. Throws a UsageError for a set that is ill-formed or too large.
[[nodiscard]] std::vector<CommandVariant> variants_of(const CommandSet& set);

} // namespace ergon

#include <ergon/sensors/tasks/process.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <array>

namespace ergon {

namespace {

constexpr std::size_t longest_comm = 15;

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

struct Interpreter {
  std::string_view name;
  std::string_view inline_letters; ///< With one of these options, the program is no file.
  std::string_view valued_letters; ///< An option that ends in one takes the next argument.
  std::string_view valued_words;   ///< So does each of these.
};

constexpr std::string_view node_valued = " --require --import --loader ";

constexpr std::array interpreters = std::to_array<Interpreter>({
    {"python", "c", "WX"},
    {"pypy", "c", "WX"},
    {"perl", "eE", "I"},
    {"ruby", "e", "IrC"},
    {"node", "ep", "r", node_valued},
    {"nodejs", "ep", "r", node_valued},
    {"php", "rS", "cd"},
    {"lua", "e", "l"},
    {"tclsh", "", "", " -encoding "},
    {"java", "", "", " -cp -classpath --class-path -p --module-path --add-modules --add-opens "},
    {"sh", "cs", "oO"},
    {"bash", "cs", "oO", " --rcfile --init-file "},
    {"dash", "cs", "o"},
    {"zsh", "cs", "o"},
    {"ksh", "cs", "o"},
});

/// Returns the file, module or class that an interpreter was given to run, or nothing. It must
/// never return a program's text, which may hold secrets.
std::string_view script_of(const Identity& identity) {
  constexpr auto none = std::string_view::npos;
  std::string_view rest = identity.arguments;
  const auto invoked = file_name(take_until(rest, '\0'));
  auto program = identity.executable.empty() ? invoked : std::string_view{identity.executable};
  program = program.substr(0, program.find_last_not_of("0123456789.") + 1);
  const auto* interpreter = std::ranges::find(interpreters, program, &Interpreter::name);
  while (interpreter != interpreters.end() && !rest.empty()) {
    const auto argument = take_until(rest, '\0');
    if (!argument.starts_with('-') && !argument.starts_with('+'))
      return file_name(argument);
    const bool letters = !argument.starts_with("--");
    if (argument == "-" || argument.starts_with("--eval") || argument.starts_with("--print") ||
        (letters && argument.find_first_of(interpreter->inline_letters) != none))
      break;
    if ((letters && interpreter->valued_letters.find(argument.back()) != none) ||
        interpreter->valued_words.find(" " + std::string{argument} + " ") != none)
      take_until(rest, '\0');
  }
  return {};
}

/// Returns the name that `comm` was cut from. The kernel takes it from the path given to exec, so
/// that of a link is in the first argument, and that of a script in the second or third.
std::string_view uncut_comm(const Identity& identity) {
  std::string_view rest = identity.arguments;
  for (int position = 0; position < 3 && identity.comm.size() == longest_comm; ++position)
    if (const auto name = file_name(take_until(rest, '\0')); name.starts_with(identity.comm))
      return name;
  return identity.comm;
}

} // namespace

std::vector<std::string_view> names_of(const Identity& identity) {
  std::vector<std::string_view> names{identity.comm, uncut_comm(identity), identity.executable,
                                      script_of(identity)};
  std::erase(names, "");
  return names;
}

std::string_view application_of(const Identity& identity) {
  if (const auto script = script_of(identity); !script.empty())
    return script;
  return identity.executable.empty() ? uncut_comm(identity) : std::string_view{identity.executable};
}

std::string command_line_of(const Identity& identity) {
  auto line = identity.arguments.empty() ? identity.comm : identity.arguments;
  line.erase(line.find_last_not_of('\0') + 1);
  std::ranges::replace(line, '\0', ' ');
  return line;
}

} // namespace ergon

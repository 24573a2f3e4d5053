#include <ergon/app/manual.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/formulas/power/catalog.hpp>
#include <ergon/sensors/counting/counter_sensor.hpp>

#include <fmt/format.h>

namespace ergon::app {

namespace {

/// Returns "-i" and "--interval", or the long form alone.
std::vector<std::string> spellings(const Option& option) {
  std::string_view letter = option.name;
  const auto word = fmt::format("--{}", take_until(letter, ','));
  if (letter.empty())
    return {word};
  return {fmt::format("-{}", letter), word};
}

std::vector<Option> all_options(const Command& command) {
  std::vector<Option> all;
  for (const auto options = options_of(command); const auto& group : options.groups())
    all.insert(all.end(), group.options.begin(), group.options.end());
  return all;
}

bool takes_path(const Option& option) {
  return option.value == "FILE" || option.value == "DIR" || option.value == "PATH";
}

/// The words that an option's value can be, where they are few and known.
std::vector<std::string> choices(const Option& option) {
  if (option.name == "formula")
    return power_formula_names();
  if (option.name == "backend")
    return CounterSensor::backend_names();
  // The others' help lists them, as in "split into rows: process or app" and "table, csv (table)".
  if (option.name != "format" && option.name != "by" && option.name != "aggregate")
    return {};
  std::string_view list = option.help;
  list = list.substr(list.rfind(':') + 1);
  list = list.substr(0, std::min(list.find(" or a "), list.find('(')));
  std::vector<std::string> words;
  while (!trim(list).empty())
    if (auto word = take_word(list); word != "or")
      words.emplace_back(take_until(word, ','));
  return words;
}

std::string escaped(std::string_view text, const std::map<char, std::string_view>& escapes) {
  std::string result;
  for (const char& c : text)
    result += escapes.contains(c) ? escapes.at(c) : std::string_view{&c, 1};
  return result;
}

std::string roff(std::string_view text) {
  return "\\&" + escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}});
}

std::string man_section(const Command& command) {
  auto text = fmt::format(
      ".SS {}\n{}.\n", roff(fmt::format("ergon {} [OPTION...] {}", command.name, command.operands)),
      roff(command.purpose));
  for (const auto& option : all_options(command))
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                        roff(fmt::to_string(fmt::join(spellings(option), ", "))),
                        roff(option.value), roff(option.help));
  return text + fmt::format(".PP\nExamples:\n.EX\n{}.EE\n", roff(command.examples));
}

std::string man_page(std::span<const Command> commands) {
  std::string sections;
  for (const auto& command : commands)
    sections += man_section(command);
  return fmt::format(R"(.TH ERGON 1 "" "Ergon {}" "User Commands"
.SH NAME
ergon \- say what software costs: CPU time, counters and joules
.SH SYNOPSIS
.B ergon
.I COMMAND
.RI [ OPTION ...]
.br
.B ergon
.BR \-\-help " | " \-\-version " | " \-\-generate " man|bash|zsh"
.SH DESCRIPTION
Ergon measures applications, commands, containers and the whole machine.
Results go to standard output, and diagnostics to standard error.
An unknown value is never given as 0.
Each energy figure names its source: measured, attributed or estimated.
.SH COMMANDS
{}.SH EXIT STATUS
0 on success, 1 for a failure and 2 for a usage error.
A command that runs a program exits with that program's status.
.SH SEE ALSO
.BR perf (1),
.BR perf_event_open (2),
and the manual in
.I share/doc/ergon
under the prefix of the installation.
)",
                     ERGON_VERSION, sections);
}

std::string bash_case(const Command& command) {
  std::string values;
  std::vector<std::string> words;
  for (const auto& option : all_options(command)) {
    words.push_back(spellings(option).back());
    if (option.value.empty())
      continue;
    const auto action = takes_path(option)
                            ? "compopt -o default"
                            : fmt::format("words='{}'", fmt::join(choices(option), " "));
    values += fmt::format("    {}) {} ;;\n", fmt::join(spellings(option), " | "), action);
  }
  return fmt::format(R"(  {})
    case $previous in
{}    *) if [[ $word == -* ]]; then words='{}'; else compopt -o default; fi ;;
    esac
    ;;
)",
                     command.name, values, fmt::join(words, " "));
}

std::string bash_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const auto& command : commands) {
    names += fmt::format("{} ", command.name);
    cases += bash_case(command);
  }
  return fmt::format(R"(# shellcheck shell=bash
_ergon() {{
  local word=$2 previous=$3 words='' i
  for ((i = 2; i < COMP_CWORD; ++i)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    compopt -o default
    [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  done
  ((COMP_CWORD > 1)) || words='{}--help --version'
  ((COMP_CWORD == 1)) || case ${{COMP_WORDS[1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _ergon ergon
)",
                     names, cases);
}

std::string zsh_text(std::string_view text) {
  return escaped(text,
                 {{'\'', R"('\'')"}, {'\\', R"(\\)"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
}

std::string zsh_case(const Command& command) {
  auto text = fmt::format("{})\n  _arguments -S \\\n", command.name);
  for (const auto& option : all_options(command)) {
    const auto known = choices(option);
    auto action = known.empty() ? " " : fmt::format("({})", fmt::join(known, " "));
    if (takes_path(option))
      action = "_files";
    const auto value =
        option.value.empty() ? "" : fmt::format(":{}:{}", zsh_text(option.value), action);
    for (const auto& spelling : spellings(option))
      text += fmt::format("    '*{}[{}]{}' \\\n", spelling, zsh_text(option.help), value);
  }
  return text + fmt::format("    '{}'\n  ;;\n",
                            command.wraps_command ? "*::command:_normal" : "*:operand:_files");
}

std::string zsh_completion(std::span<const Command> commands) {
  std::string purposes;
  std::string cases;
  for (const auto& command : commands) {
    purposes += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.purpose));
    cases += zsh_case(command);
  }
  return fmt::format(R"(#compdef ergon
if ((CURRENT == 2)); then
  local -a purposes=(
{}  )
  _describe command purposes
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     purposes, cases);
}

} // namespace

Options options_of(const Command& command) {
  Options options;
  command.describe(options);
  options.add("Other", {{"help,h", "", "show this help"}});
  return options;
}

std::string generate(const std::string& what, std::span<const Command> commands) {
  if (what == "man")
    return man_page(commands);
  if (what == "bash")
    return bash_completion(commands);
  if (what != "zsh")
    reject_name("--generate", what, std::vector<std::string>{"man", "bash", "zsh"});
  return zsh_completion(commands);
}

} // namespace ergon::app

#include <ergon/actors/commands/child.hpp>
#include <ergon/app/manual.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/output.hpp>
#include <ergon/sensors/system/privilege.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

std::vector<Command> all_commands() {
  return {monitor_command(), run_command(),    compare_command(),   top_command(),
          record_command(),  import_command(), report_command(),    query_command(),
          export_command(),  replay_command(), calibrate_command(), events_command(),
          doctor_command()};
}

std::string overview() {
  std::string text = "Ergon says what software costs: CPU time, counters and joules.\n\n"
                     "Usage: ergon COMMAND [OPTION...]\n\nCommands:\n";
  for (const auto& command : all_commands())
    text += fmt::format("  {:<11}{}\n", command.name, command.purpose);
  return text + "\nTo start:\n"
                "  ergon top                 what uses power on this machine now\n"
                "  ergon monitor firefox     what Firefox costs, every second\n"
                "  ergon run -- make -j8     what a build costs in all\n"
                "  ergon doctor              what works on this machine\n\n"
                "`ergon COMMAND --help` lists a command's options, and `ergon --version` the "
                "version.\n";
}

int run_named(const std::string& name, std::span<const std::string> words) {
  const auto commands = all_commands();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const auto& known : commands)
      names.emplace_back(known.name);
    reject_name("command", name,
                name.starts_with('-') ? std::vector<std::string>{"--help", "--version"} : names);
  }
  const auto options = options_of(*command);
  const Arguments arguments{options, words, command->wraps_command};
  if (!arguments.has("help"))
    return command->run(arguments);
  fmt::print("ergon {}: {}\n\nUsage: ergon {} [OPTION...] {}\n{}\nExamples:\n{}", name,
             command->purpose, name, command->operands, options.help(), command->examples);
  return 0;
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return 2;
  }
  if (words[0] == "--version" || words[0] == "-V") {
    fmt::print("ergon {}\n", ERGON_VERSION);
    return 0;
  }
  if (words[0] == "--generate") {
    fmt::print("{}", generate(words.size() == 2 ? words[1] : "", all_commands()));
    return 0;
  }
  if (words[0] != "--help" && words[0] != "-h" && words[0] != "help")
    return run_named(words[0], std::span{words}.subspan(1));
  if (words.size() > 1)
    return run_named(words[1], std::vector<std::string>{"--help"});
  fmt::print("{}", overview());
  return 0;
}

} // namespace

void say(const std::string& text) {
  // Messages quote what the user typed, which can be of any length, and give the cause after it.
  constexpr std::size_t end_bytes = 1000;
  auto shown = text;
  if (shown.size() > 3 * end_bytes)
    shown = printable(text.substr(0, end_bytes) + " ... " + text.substr(text.size() - end_bytes));
  std::fputs(fmt::format("ergon: {}\n", shown).c_str(), stderr);
}

} // namespace ergon::app

int main(int count, char** words) {
  using namespace ergon;
  try {
    give_up_file_privileges();
    const int status = app::dispatch({words + 1, words + count});
    if (std::fflush(stdout) != 0)
      throw Error{with_errno("cannot write to standard output", errno)};
    return status;
  } catch (const ClosedPipe&) {
    return 0;
  } catch (const ExecError& error) {
    app::say(error.what());
    return error.status;
  } catch (const UsageError& error) {
    app::say(error.what());
    return 2;
  } catch (const std::exception& error) {
    app::say(error.what());
    return 1;
  }
}

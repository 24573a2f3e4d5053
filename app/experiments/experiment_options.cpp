#include <ergon/app/experiments/experiment_options.hpp>

#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/experiments/experimenter.hpp>
#include <ergon/app/experiments/whole_file.hpp>
#include <ergon/app/html/html_options.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/page/page.hpp>

#include <fmt/format.h>
#include <random>

namespace ergon::app {

namespace {

constexpr std::size_t most_runs = 1'000'000;

const std::vector<Option> options_of_repeats{
    {"warmup,w", "N", "first run each command N times, unmeasured (0)"},
    {"prepare,p", "COMMAND", "run this before each run; once, or once for each command"},
    {"cooldown", "TIME", "rest this long before each run (0)"},
    {"idle", "TIME", "with a meter, first measure idle power for this long (1s)"},
    {"parameter-list,L", "NAME=A,B,...", "put each value in place of {NAME}; repeats"},
    {"parameter-scan,P", "NAME=MIN..MAX", "the same for a range of numbers"},
    {"parameter-step-size,D", "STEP", "the step of those ranges (1)"},
    {"command-name,n", "NAME", "what the results call a command; once for each"},
    {"seed", "N", "repeat the order of an earlier experiment"},
    {"shell", "PROGRAM", "run command lines with this (/bin/sh, and only if one needs it)"},
    {"html", "OUT", "also write a page that plots each command's runs"},
    {"ignore-failure", "", "go on when a command fails"},
    {"show-output", "", "show the commands' output, and no progress bar"}};

std::optional<std::size_t> whole_number(const Arguments& arguments, const std::string& name,
                                        std::size_t least, std::size_t most) {
  const auto typed = arguments.text(name);
  const auto value = typed ? parse_number<std::size_t>(*typed) : std::nullopt;
  if (typed && !(value >= least && value <= most))
    throw UsageError{fmt::format("--{} takes a whole number from {} to {}, not '{}'", name, least,
                                 most, printable(*typed))};
  return value;
}

std::optional<std::chrono::nanoseconds> time_or_zero(const Arguments& arguments,
                                                     const std::string& name) {
  const auto value = parse_duration(arguments.text(name).value_or(""));
  return value ? value : arguments.duration(name);
}

SweptParameter read_parameter(const std::string& option, const std::string& typed, double step) {
  std::string_view values = typed;
  const std::string name{take_until(values, '=')};
  const bool list = option == "parameter-list";
  if (list && !values.empty())
    return SweptParameter::listed(name, values);
  const auto dots = std::min(values.find(".."), values.size());
  const auto first = parse_number<double>(values.substr(0, dots));
  const auto last = parse_number<double>(values.substr(std::min(dots + 2, values.size())));
  if (!first || !last)
    throw UsageError{fmt::format("--{} takes a name and its values, as in {}, not '{}'", option,
                                 list ? "level=1,6,9" : "threads=1..8", printable(typed))};
  return SweptParameter::ranged(name, *first, *last, step);
}

/// Reads the parameters, and returns the operands that are no values of theirs. As in hyperfine, a
/// name may be followed by its list, or by the two ends of its range, as further words.
std::vector<std::string> read_parameters(const Arguments& arguments, CommandSet& set) {
  const double step = arguments.number("parameter-step-size").value_or(1);
  std::vector<std::string> operands;
  const auto& given = arguments.in_order();
  for (std::size_t i = 0; i < given.size(); ++i) {
    auto [option, value] = given[i];
    if (option.empty())
      operands.push_back(value);
    if (option != "parameter-list" && option != "parameter-scan")
      continue;
    const auto take_operand = [&](std::string_view before) {
      if (i + 1 < given.size() && given[i + 1].first.empty())
        value.append(before).append(given[++i].second);
    };
    if (set.as_text && value.find('=') == std::string::npos) {
      take_operand("=");
      if (option == "parameter-scan")
        take_operand("..");
    }
    set.parameters.push_back(read_parameter(option, value, step));
  }
  return operands;
}

std::vector<CommandVariant> read_commands(const Arguments& arguments, Operands kind) {
  CommandSet set{.as_text = kind == Operands::command_lines,
                 .preparations = arguments.all("prepare"),
                 .names = arguments.all("command-name"),
                 .shell = arguments.text("shell").value_or("")};
  const auto operands = read_parameters(arguments, set);
  if (set.as_text)
    for (const auto& line : operands)
      set.commands.push_back({line});
  else
    set.commands = {operands};
  auto variants = variants_of(set);
  if (set.as_text && variants.size() < 2)
    throw UsageError{"give two commands or more, each in quotes, as in "
                     "`ergon compare 'gzip -c log' 'zstd -c log'`"};
  return variants;
}

/// A terminal that draws a command's output costs time and energy, and the progress bar needs it.
std::vector<int> streams_to_silence(const Arguments& arguments, Operands kind) {
  std::vector streams{STDIN_FILENO};
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    if (!arguments.has("show-output") && (kind == Operands::command_lines || ::isatty(stream) == 1))
      streams.push_back(stream);
  return streams;
}

ExperimentPlan read_plan(const Arguments& arguments, Operands kind) {
  for (const auto* name : {"by", "all", "per-core", "aggregate"})
    if (arguments.has(name))
      throw UsageError{fmt::format(
          "--{} is for a single run; repeated runs give one row for each command", name)};
  ExperimentPlan plan{.commands = read_commands(arguments, kind),
                      .ignore_failure = arguments.has("ignore-failure"),
                      .shows_progress = !arguments.has("show-output"),
                      .silenced = streams_to_silence(arguments, kind),
                      .gates = gates_of(arguments),
                      .machine = meter_settings(arguments),
                      .monitor = monitor_settings(arguments)};
  plan.monitor.children = !arguments.has("no-children");
  const auto most = most_runs / plan.commands.size();
  plan.runs = whole_number(arguments, "runs", 1, most).value_or(plan.runs);
  plan.warmup_runs = whole_number(arguments, "warmup", 0, most).value_or(plan.warmup_runs);
  plan.cooldown = time_or_zero(arguments, "cooldown").value_or(plan.cooldown);
  plan.idle = time_or_zero(arguments, "idle").value_or(plan.idle);
  plan.seed = static_cast<std::uint32_t>(
      whole_number(arguments, "seed", 0, UINT32_MAX).value_or(std::random_device{}() % 1'000'000));
  return plan;
}

} // namespace

void describe_experiment_options(Options& options, const std::string& runs_help) {
  options.add("Experiment", {{"runs,r", "N", runs_help}});
  options.add("Experiment", options_of_repeats);
  options.add("Experiment", {{"fail-above", "MEASURE=LIMIT",
                              "exit with 1 if the mean is higher, as in joules=50; repeats"}});
}

void refuse_experiment_options(const Arguments& arguments) {
  for (const auto& option : options_of_repeats)
    if (const auto name = option.name.substr(0, option.name.find(',')); arguments.has(name))
      throw UsageError{fmt::format("--{} is for repeated runs; say how many with -r N", name)};
  if (lower_case(arguments.text("format").value_or("")) == "markdown")
    throw UsageError{"--format markdown is for repeated runs; say how many with -r N"};
}

std::vector<Gate> gates_of(const Arguments& arguments) {
  const auto texts = arguments.all("fail-above");
  return {texts.begin(), texts.end()};
}

int judge(const std::vector<Gate>& gates, const ExperimentResults& results) {
  int status = 0;
  for (const auto& gate : gates)
    for (const auto& objection : gate.objections(results)) {
      say(objection);
      status = 1;
    }
  return status;
}

int run_experiment(const Arguments& arguments, Operands operands) {
  const auto plan = read_plan(arguments, operands);
  const auto formats = experiment_format_names();
  const auto& format = formats[arguments.choice("format", formats).value_or(0)];
  WholeFile output{arguments, operands == Operands::one_command ? STDERR_FILENO : STDOUT_FILENO};
  auto page_file = html_file(arguments);
  auto signals = command_signals();
  const auto [status, results] = Experimenter{plan, signals}.run();
  if (!results)
    return status;
  output.write(render_experiment(*results, format));
  if (page_file)
    page_file->write(page::of_experiment(*results));
  if (format == "csv" || arguments.text("output").value_or("-") != "-")
    for (const auto& lines : {results->warnings, results->notes})
      for (const auto& line : lines)
        say(line);
  return status != 0 ? status : judge(plan.gates, *results);
}

} // namespace ergon::app

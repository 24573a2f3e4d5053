// Command lines, with a word on each line, and the values that have a grammar of their own.
// Instruments: app/arguments.cpp actors/commands/{variants,gate}.cpp
// Instruments: sensors/{events/event,events/sysfs_pmu,tasks/pattern}.cpp
#include <ergon/actors/commands/gate.hpp>
#include <ergon/actors/commands/variants.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/manual.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/events/event.hpp>
#include <ergon/sensors/tasks/pattern.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

namespace {

void read_sweep(const app::Arguments& arguments) {
  CommandSet set{.commands = {arguments.operands()},
                 .as_text = arguments.has("show-output"),
                 .preparations = arguments.all("prepare"),
                 .names = arguments.all("command-name")};
  for (const auto& typed : arguments.all("parameter-list")) {
    std::string_view list = typed;
    const std::string name{take_until(list, '=')};
    set.parameters.push_back(SweptParameter::listed(name, list));
  }
  if (const auto step = arguments.number("parameter-step-size"))
    set.parameters.push_back(SweptParameter::ranged("n", arguments.number("warmup").value_or(0),
                                                    arguments.number("runs").value_or(1), *step));
  std::ignore = variants_of(set);
}

void read_events(const std::string& list) {
  as_file("4", "bus/event_source/devices/cpu/type");
  as_file("config:0-7,32-35", "bus/event_source/devices/cpu/format/event");
  for (const auto& name : split_event_list(list))
    std::ignore = resolve_event(name, {folder(), folder()});
}

} // namespace

const Fuzzer options_fuzzer{[](std::string_view input) {
  static const auto of_run = app::options_of(app::run_command());
  static const auto of_monitor = app::options_of(app::monitor_command());
  const bool run = take_until(input, '\n') == "run";
  std::vector<std::string> words;
  while (!input.empty())
    words.emplace_back(take_until(input, '\n'));
  const app::Arguments arguments{run ? of_run : of_monitor, words, run};
  if (const auto time = arguments.duration("interval"))
    require(time->count() > 0, "a duration is above zero");
  MonitorSettings settings;
  app::read_targets(arguments, settings);
  for (const auto& text : arguments.all("match"))
    std::ignore = Pattern{text}.matches("python3 -m http.server 8000");
  for (const auto& text : arguments.all("fail-above"))
    std::ignore = Gate{text};
  if (const auto list = arguments.text("events"))
    read_events(*list);
  if (run)
    read_sweep(arguments);
}};

} // namespace ergon::fuzz

#include <ergon/app/common_options.hpp>

#include <ergon/actors/plugins/loader.hpp>
#include <ergon/app/command.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/events/event.hpp>

#include <fmt/format.h>
#include <fstream>

namespace ergon::app {

namespace {

void add_pids(std::string_view list, std::vector<Target>& targets) {
  // Commas and white space both separate, so that the output of pgrep and pidof can be pasted in.
  const auto before = targets.size();
  for (auto rest = list; !rest.empty();) {
    for (auto part = take_until(rest, ','); !trim(part).empty();) {
      const auto word = take_word(part);
      const auto pid = parse_number<int>(word);
      if (!pid || *pid <= 0)
        throw UsageError{
            fmt::format("--pid takes the number of a process, not '{}'", printable(word))};
      targets.push_back(Target::process(*pid));
    }
  }
  if (targets.size() == before)
    throw UsageError{"--pid takes the number of a process, and was given none"};
}

Model load_model(const std::string& path) {
  // A pipe, as from the shell's <(...), can only be read as a stream.
  std::ifstream file{path, std::ios::binary};
  constexpr std::size_t limit = 2 << 20;
  std::string text(limit, '\0');
  file.read(text.data(), limit);
  if (!file.is_open() || file.bad())
    throw UsageError{with_errno("cannot read the model " + printable(path), errno)};
  text.resize(static_cast<std::size_t>(file.gcount()));
  return parse_model(text, printable(path));
}

} // namespace

void describe_machine_options(Options& options) {
  options.add(
      "Machine",
      {{"backend", "NAME", "auto (the best that is permitted), bpf, perf or procfs"},
       {"meter", "DOMAIN=SOURCE", "read watts from outside, as in wall=file:/run/watts; repeats"},
       {"tdp", "WATTS", "what all CPU packages draw when fully busy"},
       {"docker-socket", "PATH", "where to ask for names (/var/run/docker.sock)"},
       {"procfs", "DIR", "read this in place of /proc"},
       {"sysfs", "DIR", "read this in place of /sys"}});
}

MeterSettings meter_settings(const Arguments& arguments) {
  MeterSettings settings;
  settings.backend = lower_case(arguments.text("backend").value_or(settings.backend));
  settings.meters = arguments.all("meter");
  settings.tdp_watts = arguments.number("tdp");
  if (arguments.has("self-profile"))
    settings.on_self_profile = [](const std::string& table) { std::fputs(table.c_str(), stderr); };
  if (const auto socket = arguments.text("docker-socket"))
    settings.containers.docker_socket = *socket;
  for (const auto& [name, root] :
       {std::pair{"procfs", &settings.roots.procfs}, {"sysfs", &settings.roots.sysfs}}) {
    const auto folder = arguments.text(name);
    if (std::error_code error; folder && !std::filesystem::is_directory(*folder, error))
      throw UsageError{
          fmt::format("--{} takes a folder, and '{}' is none", name, printable(*folder))};
    *root = folder.value_or(*root);
  }
  return settings;
}

void describe_target_options(Options& options) {
  options.add("Targets, which repeat and mix",
              {{"app", "NAME", "every process of this name, now or later; the same as a bare NAME"},
               {"match", "REGEX", "every process whose command line matches"},
               {"pid,p", "N,...", "these processes"},
               {"cgroup", "PATH", "a cgroup or systemd unit, with all beneath it"},
               {"container", "NAME_OR_ID", "a container or pod"},
               {"all,a", "", "the whole machine, with the rows other and idle"},
               {"no-children", "", "leave out the descendants of the processes named"},
               {"by", "KEY", "split into rows: process, app, container, cgroup or workload"}});
}

void read_targets(const Arguments& arguments, MonitorSettings& settings) {
  const std::map<std::string, Kind> kinds{{"", Kind::app},
                                          {"app", Kind::app},
                                          {"match", Kind::match},
                                          {"cgroup", Kind::cgroup},
                                          {"container", Kind::container}};
  for (const auto& [name, value] : arguments.in_order()) {
    if (const auto kind = kinds.find(name); kind != kinds.end())
      settings.targets.push_back({kind->second, value});
    else if (name == "pid")
      add_pids(value, settings.targets);
    else if (name == "all")
      settings.targets.push_back(Target::all());
  }
  settings.children = !arguments.has("no-children");
  const std::vector<std::string> splits{"process", "app", "container", "cgroup", "workload"};
  if (const auto split = arguments.choice("by", splits))
    settings.by = static_cast<Split>(*split + 1);
}

void describe_counting_options(Options& options) {
  options.add("Counting", {{"events,e", "EVENT,...", "count these; `ergon events` lists them"},
                           {"interval,i", "TIME", "time between ticks, at least 1ms (1s)"},
                           {"per-core", "", "also give each core's figures"}});
}

void describe_power_options(Options& options) {
  options.add("Power",
              {{"formula", "NAME",
                fmt::format("{} or a custom one", fmt::join(power_formula_names(), ", "))},
               {"model", "FILE", "coefficients, as `ergon calibrate` writes them or as in conf/"},
               {"carbon-intensity", "G_PER_KWH", "add kWh and grams of CO2e"},
               {"pue", "FACTOR", "the data centre's overhead, for those (1)"}});
  options.add("Custom formulas",
              {{"expression", "NAME=EXPR", "add a value, as in 'ipc=instructions/cycles'; repeats"},
               {"plugin", "FILE", "load formulas, sensors and formats from a library; repeats"},
               {"self-profile", "", "at the end, show what each of Ergon's actors cost"}});
}

MonitorSettings monitor_settings(const Arguments& arguments) {
  MonitorSettings settings;
  if (arguments.has("events"))
    settings.events = split_event_list(fmt::to_string(fmt::join(arguments.all("events"), ",")));
  if (settings.events && settings.events->empty())
    throw UsageError{"--events takes the names of events, and was given none"};
  settings.period = arguments.duration("interval").value_or(settings.period);
  settings.per_core = arguments.has("per-core");
  auto& power = settings.power;
  power.formula = arguments.text("formula").value_or(power.formula);
  if (const auto path = arguments.text("model"))
    power.model = load_model(*path);
  power.carbon_g_per_kwh = arguments.number("carbon-intensity");
  power.pue = arguments.number("pue").value_or(power.pue);
  settings.custom.expressions = arguments.all("expression");
  for (const auto& file : arguments.all("plugin"))
    load_plugin(file, settings.custom);
  settings.on_notice = say;
  return settings;
}

} // namespace ergon::app

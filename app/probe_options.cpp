#include <ergon/app/probe_options.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

namespace ergon::app {

namespace {

std::vector<Option> probe_choices() {
  return {{"root", "PATTERN", "only this function and the calls beneath it; * stands for any text"},
          {"spawned", "", "also the threads that are started beneath a root"},
          {"only", "PATTERN", "leave out all other functions"},
          {"skip", "PATTERN", "leave out these functions, but not what they call"},
          {"depth", "N", "only this many levels of calls"},
          {"cpu-time", "", "time calls by their thread's CPU clock, which costs more"},
          {"probe", "FILE", "where libergon-probe.so is, if not in its usual place"}};
}

} // namespace

void describe_probe_options(Options& options) {
  options.add(
      "Exact calls",
      {{"calls", "", "also record each call of a command built with -finstrument-functions"}});
  options.add("Exact calls", probe_choices());
}

std::optional<CallProbe> chosen_probe(const Arguments& arguments) {
  if (!arguments.has("calls")) {
    for (const auto& option : probe_choices())
      if (arguments.has(option.name))
        throw UsageError{"--" + option.name + " needs --calls"};
    return std::nullopt;
  }
  if (arguments.after_dashes().empty())
    throw UsageError{"--calls needs a command to start, as in `--calls -- ./program`; for one that "
                     "is running, use --samples"};
  const auto typed = arguments.text("depth");
  const auto depth = typed ? parse_number<std::uint32_t>(*typed) : std::nullopt;
  if (typed && !depth)
    throw UsageError{"--depth takes a whole number such as 5, not '" + printable(*typed) + "'"};
  return CallProbe{{arguments.all("root"), arguments.has("spawned"), arguments.all("only"),
                    arguments.all("skip"), depth, arguments.has("cpu-time"),
                    arguments.text("probe").value_or("")}};
}

} // namespace ergon::app

#include <ergon/app/sample_options.hpp>

#include <ergon/bus/error.hpp>

namespace ergon::app {

void describe_sample_options(Options& options) {
  options.add("Samples",
              {{"samples", "", "also sample stacks, to name the functions that spend the time"},
               {"frequency,F", "HZ", "samples for each second of a thread's CPU time (999)"},
               {"stack-kib", "N", "how much of a stack to unwind, from 1 to 64 (64, if it fits)"},
               {"debug-dir", "DIR", "look for debug files here as well as in /usr/lib/debug"},
               {"debuginfod", "", "ask the servers in DEBUGINFOD_URLS for missing symbols"}});
}

std::optional<SampleSettings> sample_settings(const Arguments& arguments) {
  if (!arguments.has("samples")) {
    for (const std::string name : {"frequency", "stack-kib", "debug-dir", "debuginfod"})
      if (arguments.has(name))
        throw UsageError{"--" + name + " needs --samples"};
    return std::nullopt;
  }
  SampleSettings settings{.debuginfod = arguments.has("debuginfod")};
  settings.frequency_hz = arguments.number("frequency").value_or(settings.frequency_hz);
  if (const auto kib = arguments.number("stack-kib")) {
    if (!(*kib >= 1) || *kib > 64)
      throw UsageError{
          "--stack-kib must be from 1 to 64, which is the most that the kernel copies"};
    settings.stack_bytes = static_cast<std::size_t>(*kib * 1024);
  }
  for (const auto& folder : arguments.all("debug-dir"))
    settings.debug_folders.emplace_back(folder);
  return settings;
}

} // namespace ergon::app

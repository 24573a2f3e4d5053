// The service's configuration file, as far as each monitor's targets and period.
// Instruments: app/service/config*.cpp app/service/text_file.cpp app/arguments.cpp
#include <ergon/app/common_options.hpp>
#include <ergon/app/service/config.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer config_fuzzer{[](std::string_view input) {
  app::Options options;
  app::describe_target_options(options);
  app::describe_counting_options(options);
  app::describe_power_options(options);
  app::describe_machine_options(options);
  options.add("Service", {{"config", "FILE", ""}});
  const std::vector<std::string> words{"--config", as_file(input)};
  try {
    for (const auto& monitor : read_config(options, app::Arguments{options, words, false})) {
      monitor.blame([&] {
        MonitorSettings settings;
        read_targets(monitor.arguments, settings);
        std::ignore = monitor.arguments.duration("interval");
      });
    }
  } catch (const Error& error) {
    require(printable(error.what()) == error.what(), "a refusal is plain text");
    require(std::string_view{error.what()}.find(words[1]) != std::string_view::npos,
            "a refusal names the file");
  }
}};

} // namespace ergon::fuzz

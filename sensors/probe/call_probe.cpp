#include <ergon/sensors/probe/call_probe.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/probe/call_collector.hpp>
#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

/// The loader would only warn of another file, and a probe of another version would stay silent.
void check_probe_library(const std::filesystem::path& path) {
  const auto bytes = read_file(path).value_or("");
  if (bytes.find(probe::address_variable) == std::string::npos ||
      bytes.find("__cyg_profile_func_enter") == std::string::npos)
    throw Error{printable(path.native()) +
                " cannot be read, or is not the call probe of this version of Ergon"};
}

std::filesystem::path find_probe_library(const std::filesystem::path& given) {
  constexpr std::string_view name = "libergon-probe.so";
  std::error_code error;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  std::vector<std::filesystem::path> places{given};
  if (given.empty())
    places = {beside / name, beside.parent_path() / "lib/ergon" / name,
              std::filesystem::path{"/usr/local/lib/ergon"} / name,
              std::filesystem::path{"/usr/lib/ergon"} / name};
  std::string tried;
  for (const auto& place : places) {
    tried += (tried.empty() ? "" : ", ") + printable(place.native());
    if (!is_regular_file(place, error))
      continue;
    if (absolute(place).native().find_first_of(" :") != std::string::npos)
      throw Error{fmt::format("the loader cannot preload {}, whose path has a space or a colon; "
                              "copy it elsewhere, and name the copy with --probe",
                              printable(place.native()))};
    check_probe_library(place);
    return absolute(place);
  }
  throw Error{"the call probe is missing; it was looked for at " + tried};
}

CallSettings checked(CallSettings settings) {
  if (settings.depth == 0U)
    throw UsageError{"the depth of calls must be at least 1"};
  if (settings.spawned && settings.roots.empty())
    throw UsageError{"spawned threads are those of a root function, and none is named"};
  for (const auto* patterns : {&settings.roots, &settings.only, &settings.skip})
    if (std::ranges::count(*patterns, "") > 0)
      throw UsageError{"a function's name or pattern cannot be empty"};
  settings.library = find_probe_library(settings.library);
  return settings;
}

/// Puts a value at the head of a variable that is a list.
void prepend_to(std::vector<std::string>& environment, const std::string& name,
                const std::string& value) {
  const auto head = name + '=';
  const auto found = std::ranges::find_if(
      environment, [&](const std::string& variable) { return variable.starts_with(head); });
  if (found == environment.end())
    environment.push_back(head + value);
  else
    found->insert(head.size(), value + ':');
}

class CallSensor : public Sensor {
public:
  CallSensor(std::shared_ptr<CallCollector> collector, std::function<void(MonitorId)> hurry)
      : collector_{std::move(collector)}, hurry_{std::move(hurry)} {}

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override {
    collector_->start(monitor, selection, diagnostics,
                      [hurry = hurry_, monitor] { hurry(monitor); });
  }

  void read(const Tick& /*tick*/, Diagnostics& /*diagnostics*/) override {}

  void fill(MonitorId /*monitor*/, Frame& frame, Diagnostics& /*diagnostics*/) override {
    collector_->fill(frame);
  }

  void stop(MonitorId monitor) override { collector_->stop(monitor); }

private:
  std::shared_ptr<CallCollector> collector_;
  std::function<void(MonitorId)> hurry_;
};

} // namespace

CallProbe::CallProbe(CallSettings settings)
    : settings_{checked(std::move(settings))},
      collector_{std::make_shared<CallCollector>(settings_)} {}

std::vector<std::string> CallProbe::environment() const {
  const auto ours = std::string{probe::address_variable} + '=';
  std::vector<std::string> variables{ours + collector_->address()};
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    if (!std::string_view{*variable}.starts_with(ours))
      variables.emplace_back(*variable);
  prepend_to(variables, "LD_PRELOAD", settings_.library);
  // AddressSanitizer would otherwise refuse to run behind a preloaded library.
  prepend_to(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return variables;
}

std::unique_ptr<Sensor> CallProbe::make_sensor(std::function<void(MonitorId)> hurry) const {
  return std::make_unique<CallSensor>(collector_, std::move(hurry));
}

} // namespace ergon

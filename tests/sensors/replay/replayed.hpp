#pragma once

#include <ergon/sensors/replay/replay_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/support/support.hpp>

#include <fmt/format.h>

namespace ergon::test {

inline constexpr std::int64_t first_report_ms = 1'600'000'000'000;

/// Returns one CPU's events as a group on socket 0.
inline std::string hwpc_group(std::string_view name, std::string_view events,
                              double enabled_seconds, double running_share = 1) {
  return fmt::format(R"("{}":{{"0":{{"0":{{{},"time_enabled":{:.0f},"time_running":{:.0f}}}}}}})",
                     name, events, enabled_seconds * 1e9, enabled_seconds * 1e9 * running_share);
}

inline std::string hwpc_line(std::int64_t second, std::string_view target, std::string_view groups,
                             std::string_view sensor = "host") {
  return fmt::format(R"({{"timestamp":{},"sensor":"{}","target":"{}","groups":{{{}}}}})"
                     "\n",
                     first_report_ms + 1000 * second, sensor, target, groups);
}

/// The machine's report of a sensor that started at second 0.
inline std::string rapl_line(std::int64_t second, std::int64_t joules,
                             std::string_view sensor = "host") {
  const auto events = fmt::format(R"("RAPL_ENERGY_PKG":{})", joules << 32);
  return hwpc_line(second, "all", hwpc_group("rapl", events, static_cast<double>(second)), sensor);
}

inline std::string core_line(std::int64_t second, std::string_view target, int cycles,
                             double enabled_seconds) {
  return hwpc_line(second, target,
                   hwpc_group("core", fmt::format(R"("cycles":{})", cycles), enabled_seconds));
}

inline double package_joules_of(const Frame& frame) {
  return frame.at(machine_row, Section::reading, "package_joules").value;
}

/// All the frames of some inputs.
struct Replayed {
  Heard heard;
  std::vector<Frame> frames;

  explicit Replayed(const ReplaySettings& settings) { read(settings); }

  explicit Replayed(const std::vector<std::string>& texts, ReplaySettings settings = {}) {
    const Scratch scratch;
    for (const auto& text : texts)
      settings.inputs.push_back(scratch.write(fmt::format("in{}", settings.inputs.size()), text));
    read(settings);
  }

  explicit Replayed(const std::string& text) : Replayed{std::vector{text}} {}

  [[nodiscard]] std::vector<double> joules() const {
    std::vector<double> all;
    all.reserve(frames.size());
    for (const auto& frame : frames)
      all.push_back(package_joules_of(frame));
    return all;
  }

  [[nodiscard]] Figure cycles(std::size_t tick, std::size_t row) const {
    return frames.at(tick).at(row, Section::counter, "cycles");
  }

  [[nodiscard]] Figure seconds(std::size_t tick, std::size_t row) const {
    return frames.at(tick).at(row, Section::field, columns::cpu_seconds);
  }

private:
  void read(const ReplaySettings& settings) {
    ReplaySource source{settings};
    while (auto frame = source.next(heard))
      frames.push_back(std::move(*frame));
  }
};

using Joules = std::vector<double>;

} // namespace ergon::test

#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/bus/descriptor.hpp>
#include <ergon/formulas/custom/row_formula.hpp>
#include <ergon/tests/support/support.hpp>

#include <fcntl.h>
#include <iostream>

namespace ergon::test {

/// Sends standard output and standard error to a file for as long as it lives.
class Redirected {
public:
  explicit Redirected(const std::filesystem::path& path) {
    const Descriptor file{::open(path.c_str(), O_WRONLY | O_CLOEXEC)};
    point_at(file, file);
  }
  ~Redirected() { point_at(out_, err_); }

private:
  static void point_at(const Descriptor& out, const Descriptor& err) {
    std::cout.flush();
    std::fflush(nullptr);
    ::dup2(out.number(), STDOUT_FILENO);
    ::dup2(err.number(), STDERR_FILENO);
  }

  Descriptor out_{::dup(STDOUT_FILENO)};
  Descriptor err_{::dup(STDERR_FILENO)};
};

/// A monitor of this process, with custom ticks unless a test sets a period.
struct CustomRig {
  Monitor start() {
    settings.on_notice = [this](const std::string& text) { heard.notice(text); };
    auto monitor = meter.monitor(settings);
    monitor.on_frame([this](const Frame& frame) {
      const std::lock_guard lock{mutex};
      frames.push_back(frame);
    });
    return monitor;
  }

  [[nodiscard]] bool await_frames(std::size_t more) {
    const auto count = [this] {
      const std::lock_guard lock{mutex};
      return frames.size();
    };
    return eventually([&, wanted = count() + more] { return count() >= wanted; });
  }

  [[nodiscard]] static Figure value(const Frame& frame, std::string_view name) {
    return frame.at(first_target_row, Section::value, name);
  }

  [[nodiscard]] static std::uint64_t times(const Summary& summary, Anomaly anomaly) {
    return summary.anomalies.at(static_cast<std::size_t>(anomaly));
  }

  Heard heard;
  std::mutex mutex;
  std::vector<Frame> frames;
  Meter meter{{.backend = "procfs"}};
  MonitorSettings settings{.targets = {Target::process(::getpid())}, .period = {}};
};

} // namespace ergon::test

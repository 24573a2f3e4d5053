#pragma once

#include <ergon/tests/support/results.hpp>

#include <atomic>
#include <chrono>
#include <fcntl.h>
#include <fmt/format.h>
#include <thread>

namespace ergon::test {

/// A sysfs tree whose RAPL package draws 10 W, and 8 J more for each second of CPU time that
/// `follow` names. Its procfs tree shows that CPU time alone, so that other work cannot disturb it.
class ScriptedPower {
public:
  static constexpr double idle_watts = 10;
  static constexpr double joules_per_cpu_second = 8;

  ScriptedPower() {
    tree.write("sys/devices/system/cpu/online", "0-1\n");
    tree.write(zone + "name", "package-0\n");
    tree.write(zone + "max_energy_range_uj", "262143328850\n");
    tree.write(zone + "energy_uj", "");
    tree.write("proc/stat", "");
    update();
    thread_ = std::jthread{[this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{1}))
        update();
    }};
  }

  void follow(int pid) { pid_ = pid; }

  [[nodiscard]] Words sysfs() const { return {"--sysfs", tree.path() / "sys"}; }
  [[nodiscard]] Words procfs() const { return {"--procfs", tree.path() / "proc"}; }

  Scratch tree;

private:
  /// The text has a fixed width and is never truncated, so a reader always finds a number.
  void overwrite(const std::string& name, const std::string& text) const {
    const int file = ::open((tree.path() / name).c_str(), O_WRONLY | O_CLOEXEC);
    std::ignore = ::write(file, text.data(), text.size());
    ::close(file);
  }

  void update() {
    clockid_t clock{};
    timespec used{};
    if (pid_ != 0 && ::clock_getcpuclockid(pid_, &clock) == 0 && ::clock_gettime(clock, &used) == 0)
      cpu_seconds_ = static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - born_;
    const double joules = idle_watts * age.count() + joules_per_cpu_second * cpu_seconds_;
    overwrite(zone + "energy_uj", fmt::format("{:012.0f}\n", joules * 1e6));
    overwrite("proc/stat", fmt::format("cpu  {:012.0f} 0 0 0 0 0 0 0\n", cpu_seconds_ * 100));
  }

  static inline const std::string zone = "sys/class/powercap/intel-rapl:0/";
  std::chrono::steady_clock::time_point born_ = std::chrono::steady_clock::now();
  std::atomic<int> pid_ = 0;
  double cpu_seconds_ = 0;
  std::jthread thread_;
};

/// Options that hide whatever meters the machine has.
inline Words without_meters(const Scratch& scratch) {
  scratch.write("sys/devices/system/cpu/online", "0-1\n");
  return {"--sysfs", scratch.path() / "sys", "--backend", "procfs"};
}

} // namespace ergon::test

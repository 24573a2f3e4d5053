#pragma once

#include <ergon/bus/text.hpp>
#include <ergon/tests/support/process.hpp>

#include <fstream>
#include <unistd.h>

namespace ergon::test {

/// Cgroups of our own, beneath the one that we are in. No controller is switched on for them.
class OwnCgroups {
public:
  /// `controller` is empty for v2. The result is false where that hierarchy is not to be had.
  explicit OwnCgroups(const std::string& controller) {
    const auto places = content_of("/proc/self/cgroup");
    const auto mount =
        run(Words{"findmnt", "-nfo", "TARGET", "-t"} +
            (controller.empty() ? Words{"cgroup2"} : Words{"cgroup", "-O", controller}));
    const auto line = places.find(":" + controller + ":/");
    if (line == std::string::npos || mount.status != 0)
      return;
    auto rest = std::string_view{places}.substr(line + controller.size() + 2);
    path_ = (std::filesystem::path{take_until(rest, '\n')} /
             ("ergon-test-" + std::to_string(::getpid())))
                .string();
    std::error_code error;
    if (const auto folder = std::string{trim(mount.out)} + path_;
        std::filesystem::create_directory(folder, error))
      made_.emplace_back(folder);
  }
  OwnCgroups(const OwnCgroups&) = delete;
  OwnCgroups& operator=(const OwnCgroups&) = delete;

  ~OwnCgroups() {
    for (; !made_.empty(); made_.pop_back())
      std::ignore = eventually([&] { return ::rmdir(made_.back().c_str()) == 0; });
  }

  explicit operator bool() const { return !made_.empty(); }

  /// The top one, as /proc/PID/cgroup names it.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Returns the folder of one beneath it, which it makes if need be.
  std::filesystem::path folder(const std::string& name) {
    auto folder = made_.front() / name;
    if (std::filesystem::create_directory(folder))
      made_.push_back(folder);
    return folder;
  }

private:
  std::string path_;
  std::vector<std::filesystem::path> made_;
};

inline void move_to(const std::filesystem::path& folder, int pid) {
  std::ofstream{folder / "cgroup.procs"} << pid;
}

} // namespace ergon::test

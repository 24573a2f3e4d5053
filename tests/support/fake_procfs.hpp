#pragma once

#include <ergon/tests/support/scratch.hpp>

#include <fmt/format.h>
#include <vector>

namespace ergon::test {

/// A process in a FakeProcfs. Times are in hundredths of a second.
struct FakeProcess {
  int pid = 0;
  std::string comm;
  int parent = 1;
  int start = 100;
  int cpu = 0;
  int reaped_cpu = 0;
  std::vector<int> further_threads;
};

/// A folder that a back end can read as /proc.
class FakeProcfs {
public:
  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }

  void put(const FakeProcess& process) const {
    remove(process.pid);
    folder_.write(
        fmt::format("{}/stat", process.pid),
        fmt::format("{0} ({1}) S {2} {0} 1 0 -1 0 0 0 0 0 {3} 0 {4} 0 20 0 {5} 0 {6} 0 0\n",
                    process.pid, process.comm, process.parent, process.cpu, process.reaped_cpu,
                    process.further_threads.size() + 1, process.start));
    folder_.write(fmt::format("{0}/task/{0}/comm", process.pid), process.comm);
    for (const int thread : process.further_threads)
      folder_.write(fmt::format("{}/task/{}/comm", process.pid, thread), process.comm);
  }

  void remove(int pid) const { std::filesystem::remove_all(path() / std::to_string(pid)); }

  /// Sets the machine's user, idle and stolen time.
  void put_times(int user, int idle, int steal) const {
    folder_.write("stat",
                  fmt::format("cpu  {} 0 0 {} 7 0 0 {} 0 0\nctxt {}\n", user, idle, steal, user));
  }

private:
  Scratch folder_;
};

} // namespace ergon::test

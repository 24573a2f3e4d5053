#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/events/usage.hpp>
#include <ergon/sensors/tasks/process.hpp>

#include <filesystem>

namespace ergon {

/// What /proc/PID/stat says.
struct ProcessStatus {
  std::string comm;
  char state = '?';
  int parent = 0;
  int group = 0;
  int session = 0;
  int threads = 0;
  std::uint64_t start_ticks = 0; ///< With the pid, this identifies the process.
  usage::Amounts own{};          ///< CPU time and faults.
  usage::Amounts reaped{};       ///< The same for the children that it has waited for.
  int cpu = 0;                   ///< Where it ran last. Only a thread's status has it.
};

[[nodiscard]] std::optional<ProcessStatus> parse_process_status(std::string_view line);

/// Which parts of an Identity anyone looks at. Each costs a file or two to read.
struct IdentityParts {
  bool names = false;
  bool cgroups = false;
};

/// The step of the CPU times in /proc.
[[nodiscard]] double clock_tick_ns();

/// Reads processes from a procfs. Whatever concerns a process that is gone comes back empty.
class Procfs {
public:
  explicit Procfs(std::filesystem::path root);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// Whether its pids are the ones that our system calls take. They are not in a copy of /proc, or
  /// in that of another PID namespace.
  [[nodiscard]] bool live() const { return live_; }

  /// Throws an Error, saying who needs it, unless it is live.
  void require_live(std::string_view user) const;

  /// Whether it is mounted so as to hide other users' processes from us.
  [[nodiscard]] bool hides_processes() const;

  /// The pid given out last, if that is known. While it stays the same, nothing has forked.
  [[nodiscard]] std::optional<int> last_pid();

  [[nodiscard]] std::vector<int> pids() const;
  [[nodiscard]] std::vector<int> threads(int pid) const;
  [[nodiscard]] std::optional<ProcessStatus> status(int pid);

  /// The same for a process that is read often. Its file stays open in `kept` while descriptors are
  /// plentiful, which saves most of the cost.
  [[nodiscard]] std::optional<ProcessStatus> status(int pid, Descriptor& kept);

  [[nodiscard]] Identity identity(int pid, std::string comm, IdentityParts parts);

  [[nodiscard]] std::optional<ProcessStatus> thread_status(int tid);
  [[nodiscard]] std::optional<int> process_of(int tid);

  /// The kernel's function that a thread waits in. Empty if it runs, or if that is hidden from us.
  [[nodiscard]] std::string wait_function(int tid);

  /// The CPU time of all threads that a process has had, to the nanosecond where it is live.
  [[nodiscard]] std::optional<double> cpu_ns(int pid);

  /// Sets the bytes of storage I/O of a process and the children that it has waited for.
  [[nodiscard]] bool read_io(int pid, usage::Amounts& amounts);

private:
  [[nodiscard]] Descriptor open(int pid, std::string_view file) const;
  bool load(int pid, std::string_view file);

  std::filesystem::path root_;
  bool live_;
  Descriptor last_pid_;
  int kept_below_ = 0; ///< Descriptors are numbered lowest first, so this bounds those kept.
  std::string text_;
};

} // namespace ergon

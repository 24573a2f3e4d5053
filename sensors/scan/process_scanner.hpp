#pragma once

#include <ergon/sensors/scan/scanned.hpp>
#include <ergon/sensors/tasks/roster.hpp>

#include <unordered_map>

namespace ergon {

/// Follows processes by looking at /proc, as little as it can: it lists /proc only after a fork,
/// reads a status only after the CPU clock has moved, and looks at the processes that count nowhere
/// only twice a second. A pid and a start time identify a process.
class ProcessScanner {
public:
  /// `needs_status` says that figures other than CPU time are taken from each status.
  ProcessScanner(const std::filesystem::path& procfs, Roster& roster, bool needs_status,
                 bool needs_io);

  enum class Depth {
    due,  ///< Reads what is due.
    last, ///< Also whatever would be left for later.
    all,  ///< Reads and classifies every process.
  };

  /// Processes that have ended are marked `gone`, and stay until `forget_gone`.
  void scan(Depth depth, Diagnostics& diagnostics);

  void forget_gone();

  /// Parents come before their children.
  [[nodiscard]] const std::vector<std::unique_ptr<Scanned>>& processes() const { return ordered_; }

  /// Those that the last scan found, in the same order.
  [[nodiscard]] std::span<const std::unique_ptr<Scanned>> newcomers() const {
    return std::span{ordered_}.last(newcomers_);
  }

  /// The pid given out last before /proc was listed, or was found not to need it.
  [[nodiscard]] std::optional<int> last_pid() const { return last_pid_; }

  [[nodiscard]] Procfs& procfs() { return procfs_; }
  [[nodiscard]] const Procfs& procfs() const { return procfs_; }

private:
  void visit(Scanned& process, Depth depth, Diagnostics& diagnostics);
  bool read_status(Scanned& process, double cpu_ns);
  void identify(Scanned& process, bool always_classify, Diagnostics& diagnostics);
  void find_newcomers(Diagnostics& diagnostics);
  void admit(int pid, ProcessStatus status, Diagnostics& diagnostics);
  void reread_bereaved();
  void check_for_reaped();
  void mark_gone(Scanned& process);
  void choose_watched();
  [[nodiscard]] Scanned* elder(int pid, const Scanned& than) const;

  Procfs procfs_;
  Roster& roster_;
  bool needs_status_;
  bool needs_io_;
  std::vector<std::unique_ptr<Scanned>> ordered_;
  std::unordered_map<int, Scanned*> by_pid_;
  std::size_t newcomers_ = 0;
  std::uint64_t last_serial_ = 0;
  std::optional<int> last_pid_;
  int listings_due_ = 0;
  Scanned::Time now_;
  bool surveyed_ = false;
  bool changed_ = false;
  bool reaping_seen_ = false;
};

} // namespace ergon

#pragma once

#include <ergon/sensors/bpf/slots.hpp>

#include <unordered_map>

namespace ergon {

/// Keeps the list of processes in step with the kernel's records, and each process's image pointed
/// at the slot for its rows.
class Tracker {
public:
  Tracker(Programs& programs, Slots& slots, Roster& roster, Procfs procfs);

  /// Applies the records that have come. Takes stock anew if some were lost.
  void update(Diagnostics& diagnostics);

  /// Takes stock of all processes, and classifies each again.
  void survey(Diagnostics& diagnostics);

  /// Returns whether any process has changed slots since the previous call.
  [[nodiscard]] bool take_moved() { return std::exchange(moved_, false); }

  [[nodiscard]] std::vector<const Process*> processes() const;

private:
  struct Tracked : Process {
    std::uint32_t parent_tgid = 0;
    std::uint64_t start_ns = 0;
    std::uint64_t ticket = 0;
    Lease image;
    std::shared_ptr<Slot> slot;
    std::weak_ptr<Slot> birth; ///< What it gathered between its fork and its first exec.
  };

  void drain(Diagnostics& diagnostics);
  void apply(const record& header, std::string_view text, Diagnostics& diagnostics);
  Tracked& find_or_add(const record& header);
  void remove(std::uint32_t tgid);
  std::shared_ptr<Slot> take_image(Tracked& process, const record& header,
                                   Diagnostics& diagnostics);
  void classify(Tracked& process, Diagnostics& diagnostics);
  void reread_arguments(Diagnostics& diagnostics);

  Programs& programs_;
  Slots& slots_;
  Roster& roster_;
  Procfs procfs_;
  std::vector<std::uint64_t> tickets_; ///< For each number, that of its latest lease as an image.
  std::unordered_map<std::uint32_t, Tracked> by_tgid_;
  std::vector<std::pair<std::uint32_t, int>> young_; ///< With how many more looks each gets.
  std::uint64_t last_serial_ = 0;
  std::uint64_t records_lost_ = 0;
  std::chrono::steady_clock::time_point next_repair_;
  bool needs_repair_ = false;
  bool moved_ = false;
};

} // namespace ergon

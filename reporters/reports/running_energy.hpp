#pragma once

#include <ergon/bus/frame.hpp>
#include <ergon/recording/threads/thread_names.hpp>

#include <map>

namespace ergon {

/// Splits each frame's joules among threads: those of a row by the time that its threads ran in
/// that frame. So threads sum to their target, and one that waits gets nothing.
class RunningEnergy {
public:
  /// Where the whole machine was followed, the threads of no target share the row `other`.
  RunningEnergy(const recording::ThreadNames& names, bool whole_machine)
      : names_{names}, whole_machine_{whole_machine} {}

  /// Notes that a thread ran for `ns` in the current frame, of which `wanted_ns` are reported on.
  void ran(std::size_t thread, std::int64_t ns, std::int64_t wanted_ns);

  /// Shares out the frame's joules, and starts the next.
  void settle(const Frame& frame);

  /// Returns a thread's share of one of its targets, by position among those.
  [[nodiscard]] Figure share_of(std::size_t thread, std::size_t target) const;

private:
  struct Share {
    std::size_t row; ///< Its position in `accounts_`.
    double joules = 0;
    Mark marks = Mark::none;
    bool priced = false;
  };

  struct Runner {
    std::int64_t ns = 0;
    std::int64_t wanted_ns = 0;
    std::vector<Share> shares; ///< One for each of its targets.
  };

  struct RowAccount {
    std::int64_t ns = 0;
    Figure joules;
  };

  void open_shares(std::size_t thread);
  void read_joules(const Frame& frame);

  const recording::ThreadNames& names_;
  bool whole_machine_;
  std::vector<Runner> runners_;
  std::vector<std::size_t> ran_; ///< The threads that have run in this frame.
  std::map<std::pair<std::string_view, std::string>, std::size_t> positions_;
  std::vector<RowAccount> accounts_;
  Mark marks_seen_ = Mark::none; ///< Of every known figure so far.
};

} // namespace ergon

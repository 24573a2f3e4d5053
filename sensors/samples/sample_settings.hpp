#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

namespace ergon {

/// How a monitor samples the stacks of its targets.
struct SampleSettings {
  static constexpr double most_frequency_hz = 20'000;
  static constexpr std::size_t least_stack_bytes = 1 << 10;
  static constexpr std::size_t most_stack_bytes = 64 << 10;

  /// Samples for each second of a thread's CPU time. An odd rate does not keep step with timers.
  double frequency_hz = 999;

  /// How much of a stack the kernel copies for unwinding. If not given, as much as suits the
  /// buffers that may be locked.
  std::optional<std::size_t> stack_bytes;

  /// Folders of debug files, besides /usr/lib/debug.
  std::vector<std::filesystem::path> debug_folders;

  /// Whether to ask the servers in DEBUGINFOD_URLS for missing symbols.
  bool debuginfod = false;
};

} // namespace ergon

#pragma once

#include <cstdint>
#include <string>
#include <thread>
#include <vector>

namespace ergon {

enum class LoadKind { idle, integer, floating_point, memory, cache_misses };

/// One stretch of a live calibration.
struct LoadStep {
  LoadKind kind = LoadKind::idle;
  unsigned threads = 0;
  int busy_percent = 100;

  [[nodiscard]] std::string name() const;
  auto operator<=>(const LoadStep&) const = default;
};

/// Returns each kind of load on up to four numbers of threads, some at part duty, and rests. The
/// first step is a rest. The others are shuffled, so that a machine that warms up meanwhile does
/// not make any one load look dearer.
[[nodiscard]] std::vector<LoadStep> calibration_steps(unsigned hardware_threads);

/// Puts one load at a time on the machine, from threads of this process.
class LoadRunner {
public:
  /// Ends the previous load and starts this one.
  void start(const LoadStep& step);

private:
  std::vector<std::uint64_t> memory_; ///< Made at the first load, and only read after that.
  std::vector<std::jthread> threads_;
};

} // namespace ergon

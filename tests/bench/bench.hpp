#pragma once

#include <ergon/tests/support/process.hpp>

namespace ergon::bench {

using namespace ergon::test;

/// Adds a benchmark to those that `scripts/bench` runs. Define one at namespace scope.
struct Benchmark {
  Benchmark(const char* name, void (*run)()) noexcept;
};

using Trial = std::function<double()>;

/// Runs each trial once a round, starting each round one further on, so that a change in the
/// machine's load hits them all alike. Returns each one's median.
[[nodiscard]] std::vector<double> interleaved(const std::vector<Trial>& trials, int rounds);

using Figures = std::vector<double>;

/// The same for trials that each give several figures.
[[nodiscard]] std::vector<Figures>
interleaved_figures(std::size_t trials, int rounds,
                    const std::function<Figures(std::size_t)>& run_trial);

/// Returns ERGON_BENCH_ROUNDS if that is set.
[[nodiscard]] int rounds(int usual = 5);

/// Prints one row of the table. With a peer it gives the ratio too.
void report(std::string_view measure, std::string_view unit, double ours,
            std::optional<double> peer = {}, std::string_view peer_name = {});

[[nodiscard]] double seconds_to(const std::function<void()>& work);

/// A figure in kB from /proc/PID/status, such as "VmRSS", in MB.
[[nodiscard]] double megabytes_of(int pid, std::string_view field);

} // namespace ergon::bench

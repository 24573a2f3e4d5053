#include <ergon/tests/bench/bench.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <chrono>
#include <fmt/format.h>
#include <map>

namespace ergon::bench {

namespace {

std::map<std::string, void (*)()>& registered() {
  static std::map<std::string, void (*)()> all;
  return all;
}

} // namespace

Benchmark::Benchmark(const char* name, void (*run)()) noexcept {
  registered()[name] = run;
}

int rounds(int usual) {
  const char* asked = std::getenv("ERGON_BENCH_ROUNDS");
  return asked == nullptr ? usual : std::max(1, std::stoi(asked));
}

std::vector<Figures> interleaved_figures(std::size_t trials, int rounds,
                                         const std::function<Figures(std::size_t)>& run_trial) {
  std::vector<std::vector<Figures>> results(trials);
  for (std::size_t round = 0; round < static_cast<std::size_t>(rounds); ++round)
    for (std::size_t step = 0; step < trials; ++step)
      results[(round + step) % trials].push_back(run_trial((round + step) % trials));
  std::vector<Figures> medians;
  for (auto& runs : results) {
    auto& median = medians.emplace_back(runs[0].size());
    for (std::size_t figure = 0; figure < median.size(); ++figure) {
      std::ranges::sort(runs, {}, [&](const Figures& figures) { return figures[figure]; });
      median[figure] = (runs[(runs.size() - 1) / 2][figure] + runs[runs.size() / 2][figure]) / 2;
    }
  }
  return medians;
}

std::vector<double> interleaved(const std::vector<Trial>& trials, int rounds) {
  const auto run_trial = [&](std::size_t which) { return Figures{trials[which]()}; };
  std::vector<double> medians;
  for (const auto& figures : interleaved_figures(trials.size(), rounds, run_trial))
    medians.push_back(figures[0]);
  return medians;
}

void report(std::string_view measure, std::string_view unit, double ours,
            std::optional<double> peer, std::string_view peer_name) {
  fmt::print("{:<66} {:>9.4g} {:<5}", measure, ours, unit);
  if (peer)
    fmt::print("  {} {:.4g} {}, ratio {:.3g}", peer_name, *peer, unit, *peer / ours);
  fmt::print("\n");
  std::fflush(stdout);
}

double seconds_to(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

double megabytes_of(int pid, std::string_view field) {
  const auto status = content_of(fmt::format("/proc/{}/status", pid));
  auto rest = std::string_view{status}.substr(status.find(field));
  take_word(rest);
  return parse_number<double>(take_word(rest)).value() * 1024 / 1e6;
}

} // namespace ergon::bench

int main(int count, char** words) {
  using namespace ergon;
  std::vector<std::string> names;
  for (const auto& [name, run] : bench::registered())
    names.push_back(name);
  try {
    for (const auto& name :
         count > 1 ? std::vector<std::string>{words + 1, words + count} : names) {
      if (!bench::registered().contains(name))
        reject_name("benchmark", name, names);
      fmt::print("\n{}\n", name);
      bench::registered().at(name)();
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

#include <ergon/actors/commands/loads.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <fmt/format.h>
#include <numeric>
#include <random>
#include <set>
#include <span>
#include <unistd.h>

namespace ergon {

namespace {

using LoadMemory = std::span<const std::uint64_t>;

/// Each of these does well under a millisecond of work, and returns the state for the next call.
using Burst = std::uint64_t (*)(std::uint64_t state, LoadMemory memory);

constexpr std::uint64_t scrambled(std::uint64_t bits) {
  return (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15 + 1;
}

std::uint64_t integer_burst(std::uint64_t state, LoadMemory /*memory*/) {
  std::array lanes{state, state + 1, state + 2, state + 3};
  for (int round = 0; round < 20'000; ++round)
    lanes = {scrambled(lanes[0]), scrambled(lanes[1]), scrambled(lanes[2]), scrambled(lanes[3])};
  return lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3];
}

std::uint64_t floating_point_burst(std::uint64_t state, LoadMemory /*memory*/) {
  std::array<double, 16> lanes{};
  std::iota(lanes.begin(), lanes.end(), static_cast<double>(state % 1000) + 1);
  // The logistic map stays between 0 and 1 without settling, so the bits keep flipping.
  for (auto& lane : lanes)
    lane /= 1024;
  for (int round = 0; round < 10'000; ++round)
    for (auto& lane : lanes)
      lane = 3.9 * lane * (1 - lane);
  return std::bit_cast<std::uint64_t>(std::accumulate(lanes.begin(), lanes.end(), 0.0));
}

std::uint64_t memory_burst(std::uint64_t state, LoadMemory memory) {
  constexpr std::size_t words = (1 << 20) / sizeof state;
  const auto part = memory.subspan((state >> 16) % (memory.size() - words), words);
  return scrambled(std::reduce(part.begin(), part.end(), state));
}

/// Each address depends on the word read before it, so nothing can be fetched ahead.
std::uint64_t cache_miss_burst(std::uint64_t state, LoadMemory memory) {
  for (int read = 0; read < 2'000; ++read)
    state = scrambled(state + memory[(state >> 16) % memory.size()]);
  return state;
}

struct LoadInfo {
  std::string_view name;
  Burst burst;
};

constexpr std::array load_table{
    LoadInfo{"idle", nullptr},
    LoadInfo{"integer", integer_burst},
    LoadInfo{"floating point", floating_point_burst},
    LoadInfo{"memory-bound", memory_burst},
    LoadInfo{"cache-missing", cache_miss_burst},
};

void keep_busy(const std::stop_token& stop, LoadStep step, LoadMemory memory, unsigned number) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds cycle{20'000};
  const auto burst = load_table.at(static_cast<std::size_t>(step.kind)).burst;
  // Being volatile keeps the compiler from dropping work whose result nobody reads.
  volatile std::uint64_t state = scrambled(number + 1);
  while (!stop.stop_requested()) {
    const auto start = Clock::now();
    while (Clock::now() < start + cycle * step.busy_percent / 100)
      state = burst(state, memory);
    std::this_thread::sleep_until(start + cycle);
  }
}

std::size_t words_past_the_caches() {
  const auto bytes = std::clamp(4 * ::sysconf(_SC_LEVEL3_CACHE_SIZE), 64L << 20, 512L << 20);
  return static_cast<std::size_t>(bytes) / sizeof(std::uint64_t);
}

} // namespace

std::string LoadStep::name() const {
  auto text = std::string{load_table.at(static_cast<std::size_t>(kind)).name};
  if (threads > 0)
    text += fmt::format(", {} thread{}", threads, threads == 1 ? "" : "s");
  return busy_percent == 100 ? text : fmt::format("{}, {}% busy", text, busy_percent);
}

std::vector<LoadStep> calibration_steps(unsigned hardware_threads) {
  const auto all = std::max(hardware_threads, 1U);
  const std::set counts{1U, (all + 3) / 4, (all + 1) / 2, all};
  std::vector<LoadStep> steps(counts.size() + 1);
  using enum LoadKind;
  for (const auto kind : {integer, floating_point, memory, cache_misses})
    for (const auto threads : counts)
      steps.push_back({kind, threads});
  steps.insert(steps.end(), {{integer, 1, 10},
                             {floating_point, 1, 50},
                             {integer, all, 25},
                             {memory, all, 50},
                             {floating_point, all, 75}});
  std::ranges::shuffle(steps.begin() + 1, steps.end(), std::mt19937{std::random_device{}()});
  return steps;
}

void LoadRunner::start(const LoadStep& step) {
  for (auto& thread : threads_)
    thread.request_stop();
  threads_.clear();
  if (step.threads > 0 && memory_.empty()) {
    memory_.resize(words_past_the_caches());
    std::iota(memory_.begin(), memory_.end(), 1);
  }
  for (unsigned number = 0; number < step.threads; ++number)
    threads_.emplace_back(keep_busy, step, LoadMemory{memory_}, number);
}

} // namespace ergon

#include <ergon/sensors/probe/library/calibration.hpp>

#include <ergon/sensors/probe/library/hooks.hpp>
#include <ergon/sensors/probe/library/link.hpp>
#include <ergon/sensors/probe/library/names.hpp>

#include <algorithm>

namespace ergon::probe {

namespace {

constexpr std::uint32_t calls_per_round = 500;
constexpr std::size_t rounds = 15;

/// A program reaches the hooks through pointers too.
void (*const volatile enter_hook)(void*, void*) = __cyg_profile_func_enter;
void (*const volatile exit_hook)(void*, void*) = __cyg_profile_func_exit;

/// What the compiler makes of a function that makes these calls and does nothing else.
template <std::uint32_t Calls>
[[gnu::noinline]] void instrumented() {
  enter_hook(reinterpret_cast<void*>(&instrumented<Calls>), __builtin_return_address(0));
  for (auto left = Calls; left > 0; --left)
    instrumented<0>();
  exit_hook(reinterpret_cast<void*>(&instrumented<Calls>), __builtin_return_address(0));
}

std::uint64_t median_per_call(std::array<std::uint64_t, rounds> sums) {
  std::ranges::nth_element(sums, sums.begin() + rounds / 2);
  return sums[rounds / 2] * 1000 / calls_per_round;
}

} // namespace

void calibrate() {
  static constinit Chunk chunk{};
  auto& thread = this_thread;
  const std::uint32_t words = recorder.rules.cpu_time ? 2 : 1;
  const auto between = [words](std::size_t first, std::size_t last) {
    return ((chunk.words[last * words] >> code_bits) - (chunk.words[first * words] >> code_bits)) %
           (std::uint64_t{1} << (64 - code_bits));
  };
  const auto generation = known_functions.generation();
  known_functions.set(reinterpret_cast<Address>(&instrumented<0>),
                      identity_of(overflow_name, Verdict::root), generation);
  known_functions.set(reinterpret_cast<Address>(&instrumented<calls_per_round>),
                      identity_of(overflow_name, Verdict::skip), generation);
  thread.chunk = &chunk;
  thread.epoch = *recorder.epoch;
  thread.shielded = false;
  std::array<std::uint64_t, rounds> inside{};
  std::array<std::uint64_t, rounds> whole{};
  for (std::size_t round = 0; round < rounds; ++round) {
    chunk.used = 0;
    instrumented<calls_per_round>();
    for (std::size_t call = 0; call < calls_per_round; ++call)
      inside[round] += between(2 * call, 2 * call + 1);
    whole[round] = between(0, 2 * calls_per_round - 1);
  }
  thread.shielded = true;
  thread.epoch = UINT64_MAX;
  recorder.arena.load()->cost_inside = median_per_call(inside);
  recorder.arena.load()->cost_whole = median_per_call(whole);
}

} // namespace ergon::probe

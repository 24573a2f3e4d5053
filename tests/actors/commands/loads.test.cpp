#include <ergon/actors/commands/loads.hpp>

#include <algorithm>
#include <doctest/doctest.h>
#include <set>

namespace ergon::test {

TEST_CASE("a calibration starts at rest, and has each load from one thread to all") {
  for (const unsigned threads : {1U, 2U, 7U, 256U}) {
    const auto steps = calibration_steps(threads);
    CHECK(steps.front() == LoadStep{});
    CHECK(steps.size() <= 30);
    CHECK(std::ranges::max(steps, {}, &LoadStep::threads).threads == threads);
    const std::set<LoadStep> distinct{steps.begin(), steps.end()};
    using enum LoadKind;
    for (const auto kind : {integer, floating_point, memory, cache_misses}) {
      CHECK(distinct.contains({kind, 1}));
      CHECK(distinct.contains({kind, threads}));
    }
  }
  CHECK(LoadStep{LoadKind::memory, 8, 50}.name() == "memory-bound, 8 threads, 50% busy");
}

} // namespace ergon::test

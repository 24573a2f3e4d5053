#include <ergon/sensors/energy/energy_counter.hpp>

#include <ergon/tests/support/property.hpp>

#include <cmath>

namespace ergon::test {

TEST_CASE("a counter that wraps loses no step") {
  check_property([](std::uint32_t start, const std::vector<std::uint32_t>& steps) {
    constexpr std::uint64_t range = 5'000'000'000;
    EnergyCounter counter{range};
    const auto first = counter.update(start, 0);
    auto last = first;
    std::uint64_t sum = 0;
    double seconds = 0;
    for (const auto step : steps)
      last = counter.update((start + (sum += step)) % range, seconds += 2);
    RC_ASSERT(last.since(first) == static_cast<double>(sum) / 1e6);
  });
}

TEST_CASE("a reset counter, or one unread for too long, gives a new baseline and no spike") {
  EnergyCounter counter{262'143'000'000};
  const auto before = counter.update(100'000'000'000, 0);
  const auto reset = counter.update(5'000'000, 1);
  CHECK(std::isnan(reset.since(before)));
  const auto next = counter.update(12'000'000, 2);
  CHECK(next.since(reset) == 7);
  CHECK(std::isnan(counter.update(13'000'000, 3600).since(next)));
}

} // namespace ergon::test

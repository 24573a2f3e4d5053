#include <ergon/actors/plan.hpp>

#include <ergon/tests/support/support.hpp>

using namespace ergon;
using namespace std::chrono_literals;

TEST_CASE("there is one clock for each period, for as long as it is held") {
  Commons commons;
  auto first = commons.clocks.every(10ms);
  CHECK(commons.clocks.every(10ms) == first);
  CHECK(commons.clocks.every(20ms) != first);
  const std::weak_ptr released = first;
  first.reset();
  CHECK(released.expired());
}

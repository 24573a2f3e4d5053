#include <ergon/sensors/energy/power_feed.hpp>

#include <ergon/tests/support/support.hpp>

#include <cmath>

namespace ergon::test {

namespace {

struct FeedRig {
  PowerFeed feed{"the meter"};
  Heard heard;

  Tally at(double seconds) { return feed.read(seconds, heard); }
};

} // namespace

TEST_CASE_FIXTURE(FeedRig, "watts are integrated over the time that each sample held") {
  CHECK(std::isnan(at(0).total));
  CHECK(heard.said("the meter has given no reading yet"));
  feed.set_watts(10, 1);
  const auto start = at(2);
  feed.set_watts(100, 3);
  feed.set_watts(20, 3.5);
  CHECK(at(5).since(start) == 10 + 50 + 30);
}

TEST_CASE_FIXTURE(FeedRig, "a silent meter becomes unknown, and the gap is never filled in") {
  feed.set_watts(10, 0);
  const auto start = at(0);
  CHECK(at(10).since(start) == 100);
  CHECK(std::isnan(at(11).total));
  CHECK(heard.times(Anomaly::meter_reads_failed) == 1);
  CHECK(heard.said("the meter fell silent"));
  feed.set_watts(5, 30);
  const auto back = at(30);
  CHECK(std::isnan(back.since(start)));
  CHECK(at(120).since(back) == 450);
  CHECK(std::isnan(at(121).total));
}

TEST_CASE_FIXTURE(FeedRig, "a sample that a read overtook takes no joules back") {
  feed.set_watts(100, 0);
  const auto read = at(2);
  feed.set_watts(0, 1);
  CHECK(at(3).since(read) == 0);
}

TEST_CASE_FIXTURE(FeedRig, "a counter's step is paid out evenly, and never exceeded") {
  feed.set_microjoules(7'000'000, 0);
  const auto start = at(0);
  feed.set_microjoules(47'000'000, 1);
  CHECK(at(1.25).since(start) == 10);
  CHECK(at(3).since(start) == 40);
  feed.set_microjoules(1'000'000, 4);
  const auto reset = at(4);
  CHECK(std::isnan(reset.since(start)));
  feed.set_microjoules(3'000'000, 5);
  CHECK(at(6).since(reset) == 2);
}

} // namespace ergon::test

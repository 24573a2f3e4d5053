#include <ergon/formulas/statistics/intervals.hpp>

#include <ergon/formulas/statistics/run_order.hpp>

#include <algorithm>
#include <doctest/doctest.h>
#include <functional>
#include <random>
#include <set>

namespace ergon::test {

namespace {

struct RunTimes {
  const char* name;
  double mean;
  std::function<double(std::mt19937&)> draw;

  Samples sample(std::size_t runs, double scale, std::mt19937& random) const {
    std::vector<double> values(runs);
    std::ranges::generate(values, [&] { return scale * draw(random); });
    return Samples{std::move(values)};
  }
};

const std::vector<RunTimes> simulated_run_times{
    {"normal", 10, std::normal_distribution{10.0, 1.0}},
    {"log-normal", std::exp(0.125), std::lognormal_distribution{0.0, 0.5}},
    {"a floor and an exponential tail", 11,
     [](std::mt19937& random) { return 10 + std::exponential_distribution{}(random); }}};

bool covers(const Interval& interval, double truth) {
  return interval.low <= truth && truth <= interval.high;
}

} // namespace

TEST_CASE("symmetric samples get Student's interval, and unknown ones are left out") {
  const Samples samples{{5, NAN, 1, 3, 2, 4}};
  CHECK(samples.size() == 5);
  CHECK(samples.quantile(0.5) == 3);
  CHECK(samples.deviation() == doctest::Approx(std::sqrt(2.5)));
  CHECK(samples.mean().value == 3);
  CHECK(samples.mean().low == doctest::Approx(3 - 2.776445 * std::sqrt(0.5)));
  CHECK(samples.mean().high == doctest::Approx(3 + 2.776445 * std::sqrt(0.5)));
}

TEST_CASE("too few samples give no interval, and a mean of 0 no ratio") {
  CHECK(std::isnan(Samples{{}}.mean().value));
  CHECK(Samples{{7}}.mean().value == 7);
  CHECK(std::isnan(Samples{{7}}.mean().low));
  const auto single = ratio_of_means(Samples{{6}}, Samples{{2, 4}});
  CHECK(single.ratio.value == 2);
  CHECK(std::isnan(single.ratio.high));
  CHECK(!single.differs(1));
  CHECK(std::isnan(ratio_of_means(Samples{{1, 2}}, Samples{{0, 0}}).ratio.value));
  CHECK(std::isnan(ratio_of_means(Samples{{0, 0}}, Samples{{1, 2}}).ratio.value));
}

TEST_CASE("a few counts that agree do not prove a difference of one") {
  CHECK(!ratio_of_means(Samples{{73, 73}}, Samples{{72, 72}}, 1).differs(1));
  CHECK(ratio_of_means(Samples{{83, 83}}, Samples{{72, 72}}, 1).differs(1));
  CHECK(!ratio_of_means(Samples{{0.1, 0.1, 0.1}}, Samples{{0.1, 0.1}}).differs(1));
}

TEST_CASE("an outlier is far from the rest, both for their spread and for their size") {
  const Samples steady{{100, 100, 100, 100, 101, 150}};
  CHECK(steady.is_outlier(150));
  CHECK(!steady.is_outlier(101));
  CHECK(!Samples{{60, 80, 100, 120, 150}}.is_outlier(150));
}

TEST_CASE("about 95% of the intervals of simulated runs cover the true mean and the true ratio") {
  constexpr int experiments = 4000;
  std::mt19937 random{1};
  for (const auto& times : simulated_run_times)
    for (const std::size_t runs : {3U, 5U, 10U, 30U}) {
      double means = 0;
      double ratios = 0;
      for (int experiment = 0; experiment < experiments; ++experiment) {
        const auto fast = times.sample(runs, 1, random);
        const auto slow = times.sample(runs, 1.5, random);
        means += covers(fast.mean(), times.mean) ? 100.0 / experiments : 0;
        ratios += covers(ratio_of_means(slow, fast).ratio, 1.5) ? 100.0 / experiments : 0;
      }
      INFO(std::string{times.name}, ", ", runs, " runs: ", means, " ", ratios);
      CHECK(means > (runs < 10 ? 91 : 92.5));
      CHECK(means < 97.5);
      CHECK(ratios > 93.5);
      CHECK(ratios < 98.5);
    }
}

TEST_CASE("each round has every command once, in an order that the seed decides") {
  const auto order = interleaved_order(3, 100, 7);
  REQUIRE(order.size() == 300);
  std::set<std::vector<std::size_t>> rounds;
  for (auto round = order.begin(); round != order.end(); round += 3) {
    CHECK(std::set(round, round + 3) == std::set<std::size_t>{0, 1, 2});
    rounds.emplace(round, round + 3);
  }
  CHECK(rounds.size() == 6);
  CHECK(order == interleaved_order(3, 100, 7));
  CHECK(order != interleaved_order(3, 100, 8));
}

} // namespace ergon::test

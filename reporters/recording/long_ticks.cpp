#include <ergon/reporters/recording/long_ticks.hpp>

#include <ergon/recording/frames/tick_joiner.hpp>

namespace ergon {

namespace {

class LongTicks : public Reporter {
public:
  LongTicks(std::int64_t tick_ns, std::unique_ptr<Reporter> reporter)
      : joiner_{tick_ns}, reporter_{std::move(reporter)} {}

  void start(const About& about) override { reporter_->start(about); }

  void report(const Frame& frame) override {
    tick_ = joiner_.add(frame);
    if (joiner_.complete())
      pass_on();
  }

  void finish(const Summary& summary) override {
    if (!joiner_.complete())
      pass_on();
    reporter_->finish({summary.totals, ticks_, summary.anomalies});
  }

private:
  void pass_on() {
    ++ticks_;
    reporter_->report(tick_);
  }

  recording::TickJoiner joiner_;
  std::unique_ptr<Reporter> reporter_;
  Frame tick_;
  std::uint64_t ticks_ = 0;
};

} // namespace

Recipe<Reporter> in_ticks_of(std::int64_t tick_ns, Recipe<Reporter> reporter) {
  if (tick_ns > 0)
    reporter.make = [tick_ns, make = reporter.make] {
      return std::make_unique<LongTicks>(tick_ns, make());
    };
  return reporter;
}

} // namespace ergon

#include <ergon/sensors/energy/power_feed.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace ergon {

bool PowerFeed::fresh(double now_seconds) const {
  constexpr double shortest_silence_seconds = 10;
  return sampled_seconds_ && !resting_ &&
         now_seconds - *sampled_seconds_ <=
             std::clamp(3 * interval_seconds_, shortest_silence_seconds, longest_silence_seconds);
}

double PowerFeed::joules_at(double now_seconds) const {
  return std::min(most_joules_, joules_ + watts_ * std::max(0.0, now_seconds - *sampled_seconds_));
}

void PowerFeed::begin_sample(double now_seconds) {
  // A read may have overtaken this sample, and what it was given cannot be taken back.
  now_seconds = std::max(now_seconds, read_seconds_);
  if (fresh(now_seconds))
    joules_ = joules_at(now_seconds);
  else
    ++epoch_;
  // Lines that come in one burst say nothing of the meter's pace.
  constexpr double burst_seconds = 0.01;
  if (sampled_seconds_ && now_seconds - *sampled_seconds_ > burst_seconds)
    interval_seconds_ = now_seconds - *sampled_seconds_;
  sampled_seconds_ = now_seconds;
  resting_ = false;
  announce();
}

void PowerFeed::announce() {
  has_news_ = true;
  news_.notify_all();
}

void PowerFeed::set_watts(double watts, double now_seconds) {
  const std::lock_guard lock{mutex_};
  begin_sample(now_seconds);
  watts_ = watts;
  most_joules_ = std::numeric_limits<double>::infinity();
}

void PowerFeed::set_microjoules(std::uint64_t microjoules, double now_seconds) {
  const std::lock_guard lock{mutex_};
  const auto before = std::exchange(counted_, counter_.update(microjoules, now_seconds));
  const double step = fresh(now_seconds) ? counted_.since(before) : no_reading;
  begin_sample(now_seconds);
  if (std::isnan(step)) {
    ++epoch_;
    most_joules_ = joules_;
  } else {
    most_joules_ += step;
  }
  watts_ = interval_seconds_ > 0 ? (most_joules_ - joules_) / interval_seconds_ : 0;
}

void PowerFeed::rest() {
  const std::lock_guard lock{mutex_};
  resting_ = true;
  announce();
}

void PowerFeed::skip(std::string_view line) {
  constexpr std::size_t longest_quote = 80;
  const std::lock_guard lock{mutex_};
  ++skipped_;
  // Until it is delivered, the quote moves on: a line of data says more than the header above it.
  if (!std::exchange(quoted_, true) || !notice_.empty())
    notice_ = fmt::format("{} gave '{}', which is not one clear figure of watts such as 1234.5 W; "
                          "such lines are skipped",
                          name_, printable(line.substr(0, longest_quote)));
}

void PowerFeed::fail(std::string_view reason) {
  const std::lock_guard lock{mutex_};
  failure_ = fmt::format("{} failed: {}", name_, reason);
  announce();
}

Tally PowerFeed::read(double now_seconds, Diagnostics& diagnostics) {
  const std::lock_guard lock{mutex_};
  read_seconds_ = now_seconds;
  for (auto* text : {&notice_, &failure_})
    if (!text->empty())
      diagnostics.notice(std::exchange(*text, {}));
  if (skipped_ > 0)
    diagnostics.count(Anomaly::meter_lines_skipped, std::exchange(skipped_, 0));
  if (fresh(now_seconds))
    return {joules_at(now_seconds), epoch_};
  if (!resting_) {
    diagnostics.count(Anomaly::meter_reads_failed, 1);
    diagnostics.notice(name_ + (sampled_seconds_ ? " fell silent" : " has given no reading yet") +
                       "; its energy is unknown meanwhile");
  }
  return {};
}

void PowerFeed::await_news(double deadline_seconds) {
  std::unique_lock lock{mutex_};
  news_.wait_for(lock, std::chrono::duration<double>{deadline_seconds - monotonic_seconds()},
                 [this] { return has_news_; });
}

} // namespace ergon

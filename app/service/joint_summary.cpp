#include <ergon/app/service/joint_summary.hpp>

#include <algorithm>

namespace ergon::app {

class JointSummary::Part : public Reporter {
public:
  Part(std::shared_ptr<JointSummary> joint, std::unique_ptr<Reporter> reporter)
      : joint_{std::move(joint)}, reporter_{std::move(reporter)} {
    const std::lock_guard lock{joint_->mutex_};
    ++joint_->unfinished_;
  }
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  ~Part() override {
    const std::lock_guard lock{joint_->mutex_};
    joint_->unfinished_ -= finished_ ? 0 : 1;
  }

  void start(const About& about) override { reporter_->start(about); }
  void report(const Frame& frame) override { reporter_->report(frame); }

  void finish(const Summary& summary) override {
    const std::lock_guard lock{joint_->mutex_};
    finished_ = true;
    const bool last = --joint_->unfinished_ == 0;
    auto& all = joint_->earlier_;
    if (last && all.ticks == 0)
      return reporter_->finish(summary);
    joint_->totals_.add(summary.totals);
    all.ticks += summary.ticks;
    std::ranges::transform(all.anomalies, summary.anomalies, all.anomalies.begin(), std::plus{});
    if (last)
      reporter_->finish({joint_->totals_.result(), all.ticks, all.anomalies});
  }

private:
  std::shared_ptr<JointSummary> joint_;
  std::unique_ptr<Reporter> reporter_;
  bool finished_ = false;
};

Recipe<Reporter> JointSummary::wrap(Recipe<Reporter> recipe) {
  return {recipe.name, [joint = shared_from_this(), make = std::move(recipe.make)] {
            return std::make_unique<Part>(joint, make());
          }};
}

} // namespace ergon::app

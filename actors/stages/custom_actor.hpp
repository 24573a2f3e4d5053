#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/custom_step.hpp>
#include <ergon/actors/stages/lane.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/bus/frame_sum.hpp>

namespace ergon {

/// When to stop waiting for a frame that is not to be reported without its values.
struct Patience {
  std::chrono::nanoseconds per_call;
  std::function<bool()> applies; ///< While this is false, there is no limit.
};

/// Hosts one custom formula, so that it can hold up nothing else.
///
/// A live frame waits briefly for the formula, unless that was slow the last time, and otherwise
/// goes on without its columns. Frames that pass meanwhile are merged for the formula's next call,
/// whose result follows them as LateValues. A frame that lacks a column that the formula consumes
/// goes on too, and the formula is called when that column's LateValues come by.
class CustomActor : public Actor {
public:
  CustomActor(Runtime& runtime, const Topic<Frame>& input, CustomStep step, const Host& host,
              Patience patience, const std::shared_ptr<Journal>& journal);

private:
  void take(Frame& frame);
  void take_late(LateValues& late);
  [[nodiscard]] bool has_inputs(const Frame& frame) const;
  void apply_here(Frame& frame);
  void apply_in_lane(Frame& frame);

  /// Waits for the call under way until the deadline, or with none, while patience lasts.
  [[nodiscard]] std::optional<Frame> await(std::optional<Lane::Clock::time_point> deadline);

  /// Publishes the results for earlier frames. Returns whether that is all of them.
  bool catch_up(bool wait);

  /// Publishes the result of the call under way and begins the next. Returns false if it goes on.
  bool collect(bool wait);
  void postpone(const Frame& frame);
  void call_with_backlog();

  CustomStep step_;
  Patience patience_;
  Journal& journal_;
  std::optional<Supervised<Formula>> trusted_;
  std::optional<Lane> lane_;
  std::optional<Frame> overdue_;    ///< What the call under way was given.
  std::optional<FrameSum> backlog_; ///< The frames since.
  bool was_slow_ = false;
  ChannelPtr<Frame> next_stage_;
  Registration subscription_;
};

} // namespace ergon

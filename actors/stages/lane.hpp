#pragma once

#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/formula.hpp>

#include <chrono>
#include <thread>

namespace ergon {

/// Runs a user's formula on a thread of its own, one frame at a time. Code that never returns
/// cannot be stopped, so the thread owns all that it uses, and can be left behind.
class Lane {
public:
  using Clock = std::chrono::steady_clock;

  /// Makes and starts the formula, and throws what that throws.
  Lane(Runtime& runtime, Recipe<Formula> recipe, std::shared_ptr<Journal> journal);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// Begins a call. The previous one's result must have been taken.
  void give(Frame frame);

  /// Returns the frame as the formula left it, or none if the call goes on past the deadline. If
  /// the formula threw, the frame has no columns.
  [[nodiscard]] std::optional<Frame> take(Clock::time_point deadline);

  [[nodiscard]] Clock::time_point given_at() const;

  /// How long the latest finished call took.
  [[nodiscard]] Clock::duration took() const { return took_; }

private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  Clock::duration took_{};
  std::thread thread_;
};

} // namespace ergon

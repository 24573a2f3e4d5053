#pragma once

#include <ergon/actors/runtime/runtime.hpp>
#include <ergon/actors/stages/journal.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/recipe.hpp>

namespace ergon {

/// Words the exception that is being handled, whatever its type.
[[nodiscard]] inline std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw no std::exception";
  }
}

/// Allows ten restarts at once, and then one a second.
class RestartBudget {
public:
  [[nodiscard]] bool try_spend(std::int64_t now_ns) {
    constexpr std::int64_t refill_ns = 1'000'000'000;
    constexpr std::int64_t burst = 10;
    if (full_at_ns_ - now_ns > (burst - 1) * refill_ns)
      return false;
    full_at_ns_ = std::max(full_at_ns_, now_ns) + refill_ns;
    return true;
  }

private:
  std::int64_t full_at_ns_ = 0;
};

/// Holds a part so that nothing it does can harm its host: it may block, and if it throws it is
/// replaced by a new one, at a limited rate.
template <class Part>
class Supervised {
public:
  struct Hooks {
    std::function<void(Part&)> start;              ///< Prepares each new part. It may throw.
    std::function<void(std::exception_ptr)> fatal; ///< The part threw FatalError, and stays down.
    std::function<void()> discard;                 ///< Runs before a failed part is destroyed.
  };

  /// Throws if the first part cannot be made or started.
  Supervised(Recipe<Part> recipe, const TimeSource& time, Diagnostics& diagnostics, Hooks hooks)
      : recipe_{std::move(recipe)}, time_{time}, diagnostics_{diagnostics},
        hooks_{std::move(hooks)} {
    start_part();
  }

  /// Calls `action` with the part. Returns false, and counts a loss, if it threw or is down.
  template <class Action>
  bool call(Action&& action) {
    const MayBlock in_part;
    if (!part_)
      try_restart();
    if (part_ && attempt([&] { action(*part_); }))
      return true;
    diagnostics_.count(Anomaly::readings_lost, 1);
    try_restart();
    return false;
  }

private:
  void start_part() {
    part_ = recipe_.make();
    if (!part_)
      throw Error{"the function that makes " + recipe_.name + " returned nothing"};
    hooks_.start(*part_);
  }

  void try_restart() {
    if (beyond_repair_ || !budget_.try_spend(time_.steady_ns()))
      return;
    diagnostics_.count(Anomaly::restarts, 1);
    attempt([this] { start_part(); });
  }

  template <class Action>
  bool attempt(Action&& action) {
    try {
      action();
      return true;
    } catch (const FatalError&) {
      beyond_repair_ = true;
      hooks_.fatal(std::current_exception());
    } catch (...) {
      diagnostics_.notice(recipe_.name + " failed and is restarted: " + current_exception_text());
    }
    if (hooks_.discard)
      hooks_.discard();
    part_.reset();
    return false;
  }

  Recipe<Part> recipe_;
  const TimeSource& time_;
  Diagnostics& diagnostics_;
  Hooks hooks_;
  std::unique_ptr<Part> part_;
  RestartBudget budget_;
  bool beyond_repair_ = false;
};

/// The hooks of a part that serves one monitor, whose journal hears of a fatal error.
template <class Part>
[[nodiscard]] typename Supervised<Part>::Hooks
reporting_to(Journal& journal, std::function<void(Part&)> start = [](Part&) {}) {
  return {std::move(start),
          [&journal](std::exception_ptr failure) { journal.fail(std::move(failure)); }};
}

} // namespace ergon

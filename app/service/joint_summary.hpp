#pragma once

#include <ergon/bus/frame_sum.hpp>
#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>

#include <mutex>

namespace ergon::app {

/// Gives monitors that take over from each other one summary, which the last of them writes. Each
/// must start before the one that it replaces finishes.
class JointSummary : public std::enable_shared_from_this<JointSummary> {
public:
  [[nodiscard]] Recipe<Reporter> wrap(Recipe<Reporter> recipe);

private:
  class Part;

  std::mutex mutex_;
  int unfinished_ = 0;
  FrameSum totals_;
  Summary earlier_; ///< Its totals are in `totals_`.
};

} // namespace ergon::app

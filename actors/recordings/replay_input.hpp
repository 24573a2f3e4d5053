#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/sensors/replay/replay_source.hpp>

namespace ergon {

/// The readings that a replay runs on: a recording's, or those that ReplaySource finds in text.
class ReplayInput {
public:
  /// Throws if an input cannot be opened, or if a recording is not the only one.
  explicit ReplayInput(const ReplaySettings& settings);
  ~ReplayInput();

  [[nodiscard]] std::optional<Frame> next(Diagnostics& diagnostics);
  [[nodiscard]] bool guest() const;

  /// Null unless the input describes its machine.
  [[nodiscard]] const Machine* machine() const;

  /// Gives the reporters the ticks that were recorded, where those are longer than the frames.
  void keep_ticks(std::vector<Recipe<Reporter>>& reporters) const;

private:
  class Recorded;
  std::unique_ptr<Recorded> recorded_;
  std::optional<ReplaySource> text_;
};

} // namespace ergon

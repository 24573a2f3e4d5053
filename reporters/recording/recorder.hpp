#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/recording/file/description.hpp>

namespace ergon {

struct RecorderSettings {
  std::filesystem::path path;
  bool force = false; ///< Whether a file that is there may be replaced.

  /// The recorder fills in `about`, and what the scheduler's batches say of themselves.
  recording::Description description;

  /// Hears at once why the recorder has stopped, on the recorder's thread.
  std::function<void(const std::string&)> on_failure;
};

/// Returns the reporter that writes a recording. A live one can be read from its start, and is
/// never more than a frame or a second behind. An imported one appears only once it is whole. A
/// file that it replaces stays until there is something to put in its place.
[[nodiscard]] Recipe<Reporter> recorder(RecorderSettings settings);

} // namespace ergon

#pragma once

#include <ergon/formulas/custom/extensions.hpp>

#include <filesystem>

namespace ergon {

/// Adds what a plugin supplies to `extensions`, which stay as they were if this throws: a
/// UsageError for a file that is no plugin of this version, an Error if the plugin refuses. A
/// process with more privileges than its user loads none.
void load_plugin(const std::filesystem::path& file, Extensions& extensions);

} // namespace ergon

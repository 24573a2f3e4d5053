#pragma once

#include <ergon/app/command.hpp>

namespace ergon::app {

/// All of a command's options, --help included.
[[nodiscard]] Options options_of(const Command& command);

/// Returns the man page ("man"), or completion for "bash" or "zsh", from what --help shows.
[[nodiscard]] std::string generate(const std::string& what, std::span<const Command> commands);

} // namespace ergon::app

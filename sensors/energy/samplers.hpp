#pragma once

#include <ergon/sensors/energy/background_meter.hpp>

namespace ergon {

// Each checks what the user typed, and throws a UsageError if it can never work. None opens its
// source before its first step.

/// A pipe, or a regular file that is rewritten, replaced or appended to.
[[nodiscard]] Sampler file_sampler(const std::string& path);

/// DEVICE or DEVICE@BAUD, with 8 data bits and no parity.
[[nodiscard]] Sampler serial_sampler(const std::string& port);

/// A shell command that prints lines. It is run again a second after it ends.
[[nodiscard]] Sampler command_sampler(const std::string& command);

/// A URL whose fragment is a JSON pointer. Without one, the reply is read as lines.
[[nodiscard]] Sampler http_sampler(const std::string& address);

/// Returns the text of the number or string at a JSON pointer. Throws an Error if there is none.
[[nodiscard]] std::string json_text_at(const std::string& json, const std::string& pointer);

} // namespace ergon

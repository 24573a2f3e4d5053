#pragma once

// To add a target, write tests/fuzz/NAME.cpp after replay.cpp, and put a few small inputs in
// tests/fuzz/seeds/NAME/. Its "// Instruments:" lines name the sources that get coverage and
// sanitizers, as files or patterns. Words of the format can go in tests/fuzz/seeds/NAME.dict.

#include <ergon/bus/diagnostics.hpp>

#include <filesystem>

namespace ergon::fuzz {

/// Makes a function the program's target. It may refuse an input by throwing an `Error`. Any other
/// exception is a finding, as are a crash, a leak, undefined behaviour, 10 seconds and 1 GB.
struct Fuzzer {
  explicit Fuzzer(void (*target)(std::string_view input));
};

/// The folder that `as_file` writes in.
[[nodiscard]] const std::filesystem::path& folder();

/// Returns the path of a file that holds these bytes until the next call with that name.
std::filesystem::path as_file(std::string_view bytes, const std::filesystem::path& name = "input");

/// Diagnostics that drop all that they are told.
[[nodiscard]] Diagnostics& unheard();

/// Makes it a finding if something that must hold for every input does not.
void require(bool holds, std::string_view what);

} // namespace ergon::fuzz

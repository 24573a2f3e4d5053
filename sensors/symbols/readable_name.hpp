#pragma once

#include <string>

namespace ergon {

/// Returns a symbol's name as its source has it: demangled if it is of C++ or Rust, and without a
/// version or what the compiler adds to a part or a variant of a function, such as ".cold".
[[nodiscard]] std::string readable_name(std::string_view symbol);

} // namespace ergon

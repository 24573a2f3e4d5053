#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ergon {

/// Something failed. The text says what, on what, and what the user can do. The command exits 1.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something that can never work. The command exits 2.
class UsageError : public Error {
public:
  using Error::Error;
};

/// A failure that a restart cannot cure, such as a full disk. It ends the monitor that met it.
class FatalError : public Error {
public:
  using Error::Error;
};

/// Returns "WHAT: " followed by the system's text for an errno value.
[[nodiscard]] std::string with_errno(std::string_view what, int error_number);

} // namespace ergon

#pragma once

#include <memory>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
namespace re2 {
class RE2;
}
// NOLINTEND(readability-identifier-naming)

namespace ergon {

/// A POSIX extended regular expression over bytes. It matches in time linear in the text, which
/// the C library's do not, and any user chooses the command lines that it is tried on.
class Pattern {
public:
  /// Throws a UsageError that names the fault.
  explicit Pattern(const std::string& text);

  [[nodiscard]] const std::string& text() const;

  /// Whether it matches any part of the line.
  [[nodiscard]] bool matches(const std::string& line) const;

private:
  std::shared_ptr<const re2::RE2> compiled_;
};

} // namespace ergon

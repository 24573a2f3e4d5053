#pragma once

#include <ergon/bus/reporter.hpp>

#include <array>

namespace ergon::fleet {

/// Rows that must not be added to each other go under different names in a database, so that a
/// plain sum counts nothing twice.
enum class Scope { target, aggregate, other, idle, machine };

inline constexpr std::array<std::string_view, 5> scope_names{"target", "aggregate", "other", "idle",
                                                             "machine"};

using Tags = std::vector<std::pair<std::string, std::string>>;

/// A row as it leaves the machine. Its texts are escaped.
struct NamedRow {
  std::size_t position = 0; ///< In its frame.
  Scope scope = Scope::target;
  std::string_view kind; ///< Empty, like the name, where the scope has only one row.
  std::string name;
  Tags labels; ///< Their keys are distinct words, and none is a label of Ergon's own.
};

using Escape = std::string (*)(std::string_view text);

/// Names the rows that are shown. A command loses its arguments, which may hold secrets. A name
/// that repeats gets #2, #3 and so on, since a database would take the two rows for one.
[[nodiscard]] std::vector<NamedRow> name_rows(const Frame& frame, const About& about,
                                              Escape escape);

/// Replaces all but ASCII letters and digits by underscores.
[[nodiscard]] std::string as_word(std::string_view text);

} // namespace ergon::fleet

#include <ergon/reporters/csv_text.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

namespace ergon {

std::string csv_cell(std::string_view text) {
  std::string cell = needs_csv_guard(text) ? "'" : "";
  constexpr std::string_view kept = "\"\n\r\t";
  for (auto rest = text; !rest.empty();) {
    const auto plain = std::min(rest.find_first_of(kept), rest.size());
    cell += printable(rest.substr(0, plain));
    if (plain < rest.size())
      cell.append(rest[plain] == '"' ? 2 : 1, rest[plain]);
    rest.remove_prefix(std::min(plain + 1, rest.size()));
  }
  // Some spreadsheets split at semicolons and tabs too, and readers trim what is not quoted.
  const bool quoted =
      text.find_first_of(",;\"\n\r\t") != std::string_view::npos || trim(text) != text;
  return quoted ? '"' + cell + '"' : cell;
}

} // namespace ergon

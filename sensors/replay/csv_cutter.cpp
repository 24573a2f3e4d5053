#include <ergon/sensors/replay/csv_cutter.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>

namespace ergon::replay {

std::optional<std::size_t> CsvCutter::cut(std::string_view text, bool last) {
  cells_.clear();
  unquoted_.clear();
  // Cells point into it, so it must not grow as they are added.
  unquoted_.reserve(text.size());
  const auto ends_cell = [&](char c) { return c == separator_ || c == '\n' || c == '\r'; };
  for (std::size_t at = 0;; ++at) {
    at = std::min(text.find_first_not_of(' ', at), text.size());
    const bool quoted = text.substr(at).starts_with('"');
    if (quoted)
      at = add_quoted(text, at);
    if (at == std::string_view::npos)
      return std::nullopt;
    const auto* end = std::find_if(text.begin() + at, text.end(), ends_cell);
    if (!quoted)
      cells_.push_back(trim({text.begin() + at, end}));
    at = static_cast<std::size_t>(end - text.begin());
    if (at == text.size())
      return last ? std::optional{at} : std::nullopt;
    if (*end != separator_)
      return at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
  }
}

std::size_t CsvCutter::add_quoted(std::string_view text, std::size_t at) {
  const auto start = unquoted_.size();
  while (true) {
    const auto quote = text.find('"', ++at);
    if (quote == std::string_view::npos)
      return quote;
    unquoted_ += text.substr(at, quote - at);
    at = quote + 1;
    if (!text.substr(at).starts_with('"'))
      break;
    unquoted_ += '"';
  }
  cells_.push_back(std::string_view{unquoted_}.substr(start));
  return at;
}

} // namespace ergon::replay

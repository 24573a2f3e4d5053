#include <ergon/reporters/exports/names.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon::exports {

std::string public_name(const Row& row) {
  return row.kind == Kind::command ? row.name.substr(0, row.name.find(' ')) : row.name;
}

std::string folded_frame(std::string_view name) {
  const auto text = printable(name);
  std::string frame;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool outermost = i == 0 || i + 1 == text.size();
    if (letter == ';' || (letter == ' ' && outermost) ||
        (i == 0 && (letter == '#' || text.starts_with("//"))))
      frame += fmt::format("\\x{:02x}", letter);
    else
      frame += letter;
  }
  return frame.empty() ? "[unnamed]" : frame;
}

} // namespace ergon::exports

#include <ergon/app/service/config_lines.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

constexpr auto nowhere = std::string_view::npos;

/// Text that is pasted from a web page brings no-break spaces.
std::string_view trim_spaces(std::string_view text) {
  constexpr std::string_view no_break = "\xc2\xa0";
  text = trim(text);
  while (text.starts_with(no_break))
    text = trim(text.substr(no_break.size()));
  while (text.ends_with(no_break))
    text = trim(text.substr(0, text.size() - no_break.size()));
  return text;
}

bool says_nothing(std::string_view text) {
  text = trim_spaces(text);
  return text.empty() || text[0] == '#' || text[0] == ';';
}

std::string_view before_comment(std::string_view text, std::string_view starters) {
  for (auto at = text.find_first_of(starters, 1); at != nowhere;
       at = text.find_first_of(starters, at + 1))
    if (text[at - 1] == ' ' || text[at - 1] == '\t')
      return trim_spaces(text.substr(0, at));
  return trim_spaces(text);
}

void read_value(std::string_view text, ConfigLine& line) {
  const auto value = trim_spaces(text);
  if (value.starts_with('"') || value.starts_with('\'')) {
    const auto end = value.find(value[0], 1);
    line.quoted = end != nowhere && says_nothing(value.substr(end + 1));
    if (line.quoted) {
      line.value = value.substr(1, end - 1);
      return;
    }
  }
  // A semicolon means something in a shell's command and in a pattern.
  line.value = before_comment(text, line.key == "meter" || line.key == "match" ? "#" : "#;");
}

ConfigLine read_line(std::string_view text, int number, const std::string& file) {
  ConfigLine line{number};
  if (text.starts_with('[')) {
    const auto end = text.find(']');
    line.value = trim_spaces(text.substr(1, end - 1));
    if (end == nowhere || line.value.empty() || !says_nothing(text.substr(end + 1)))
      throw UsageError{at_line(file, number, "write a monitor's heading as [NAME]")};
    return line;
  }
  const auto separator = before_comment(text, "#;").find_first_of("=:");
  const auto key = before_comment(text.substr(0, separator), "#;");
  line.key = lower_case(key.substr(key.starts_with("--") ? 2 : 0));
  std::ranges::replace(line.key, '_', '-');
  if (line.key.empty())
    throw UsageError{at_line(file, number, "write a setting as KEY = VALUE")};
  line.bare = separator == nowhere;
  if (!line.bare)
    read_value(text.substr(separator + 1), line);
  return line;
}

} // namespace

std::vector<ConfigLine> split_config(std::string_view text, const std::string& file) {
  std::vector<ConfigLine> lines;
  const char line_end = text.find('\n') == nowhere ? '\r' : '\n';
  for (int number = 1; !text.empty(); ++number)
    if (const auto line = trim_spaces(take_until(text, line_end)); !says_nothing(line))
      lines.push_back(read_line(line, number, file));
  return lines;
}

std::vector<std::string> split_list(std::string_view value) {
  // As TOML, YAML and JSON write a list. A kernel thread's name in brackets has no quotes.
  if (value.starts_with('[') && value.ends_with(']') && value.find_first_of("\"'") != nowhere)
    value = value.substr(1, value.size() - 2);
  std::vector<std::string> items;
  while (!value.empty()) {
    auto item = trim_spaces(take_until(value, ','));
    if (item.size() > 1 && (item[0] == '"' || item[0] == '\'') && item.back() == item[0])
      item = item.substr(1, item.size() - 2);
    items.emplace_back(item);
  }
  return items;
}

std::string at_line(const std::string& file, int number, std::string_view text) {
  return fmt::format("{}, line {}: {}", file, number, text);
}

} // namespace ergon::app

#include <ergon/reporters/json_text.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

std::string json_string(std::string_view text) {
  const auto plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '<';
  };
  std::string result;
  result.reserve(text.size() + 2);
  const auto* unusual = std::ranges::find_if_not(text, plain);
  result.append(1, '"').append(text.begin(), unusual);
  for (text = {unusual, text.end()}; !text.empty();) {
    const auto length = utf8_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    if (length == 0)
      result += fmt::format("\\\\x{:02x}", lead);
    else if (lead == '"' || lead == '\\')
      result += {'\\', text[0]};
    else if (lead < 0x20 || lead == 0x7f || lead == '<')
      result += fmt::format("\\u{:04x}", lead);
    else if (lead == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0)
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[1]));
    else
      result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  result += '"';
  return result;
}

std::string json_labels(const Row& row) {
  std::string members;
  for (const auto& [name, value] : row.labels)
    members += (members.empty() ? '{' : ',') + json_string(name) + ':' + json_string(value);
  return members.empty() ? members : members + '}';
}

std::string json_stats(const AnomalyCounts& counts) {
  std::vector<std::string> members;
  for (std::size_t i = 0; i < counts.size(); ++i)
    if (counts[i] != 0)
      members.push_back(fmt::format("\"{}\":{}", anomaly_table[i].name, counts[i]));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

JsonPath objects_around(const Field& field) {
  JsonPath path;
  if (!field.column->whole())
    path = {std::string{field.part()}, std::to_string(field.part_number())};
  if (field.column->section != Section::field)
    path.emplace_back(field.column->section == Section::counter ? "counters" : "values");
  return path;
}

std::string json_between(const JsonPath& from, const JsonPath& to) {
  const auto [left, entered] = std::ranges::mismatch(from, to);
  auto text = std::string(static_cast<std::size_t>(from.end() - left), '}') + ',';
  for (auto key = entered; key != to.end(); ++key)
    text += '"' + *key + "\":{";
  return text;
}

void JsonFlags::set_fields(std::span<const Field> fields) {
  keys_.clear();
  for (const auto& field : fields) {
    const bool plain = field.column->whole() && field.column->section == Section::counter;
    keys_.push_back(json_string(plain ? field.name : field.path()) + ':');
  }
}

void JsonFlags::add(TextBuffer& text, const Layout& layout, std::size_t row) const {
  char before_key = '{';
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const auto& field = layout.fields()[i];
    const Figure flagged{.marks = Layout::flags(field, layout.figure(field, row))};
    if (flagged.marks == Mark::none)
      continue;
    text.add(std::exchange(before_key, ','));
    text.add(keys_[i]);
    char before_name = '[';
    for (const auto& [mark, name] : mark_names) {
      if (!flagged.has(mark))
        continue;
      text.add(std::exchange(before_name, ','));
      text.add('"');
      text.add(name);
      text.add('"');
    }
    text.add(']');
  }
  text.add('}');
}

} // namespace ergon

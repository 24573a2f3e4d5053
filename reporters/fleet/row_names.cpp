#include <ergon/reporters/fleet/row_names.hpp>

#include <ergon/reporters/exports/names.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon::fleet {

namespace {

/// Databases limit the size of a series' key.
constexpr std::size_t longest_name = 1024;

Tags safe_labels(const Row& row, Escape escape) {
  constexpr std::array<std::string_view, 8> reserved{"kind", "target",   "monitor", "host",
                                                     "job",  "instance", "guest",   "time"};
  Tags labels;
  for (const auto& [key, value] : row.labels) {
    auto word = as_word(key.substr(0, longest_name));
    if (word.empty() || word[0] == '_' || word[0] <= '9' || std::ranges::count(reserved, word) > 0)
      word.insert(0, "label_");
    if (!value.empty() && std::ranges::count(labels, word, &Tags::value_type::first) == 0)
      labels.emplace_back(word, escape(value.substr(0, longest_name)));
  }
  return labels;
}

} // namespace

std::vector<NamedRow> name_rows(const Frame& frame, const About& about, Escape escape) {
  std::vector<NamedRow> named;
  std::set<std::pair<std::string_view, std::string>> taken;
  for (auto position = first_target_row; position < frame.rows().size(); ++position) {
    const auto& row = frame.rows()[position];
    const auto plain = escape(exports::public_name(row).substr(0, longest_name));
    const auto kind = to_string(row.kind);
    auto name = plain;
    for (int repeat = 2; !taken.emplace(kind, name).second; ++repeat)
      name = fmt::format("{}#{}", plain, repeat);
    named.push_back({position, row.kind == Kind::aggregate ? Scope::aggregate : Scope::target, kind,
                     std::move(name), safe_labels(row, escape)});
  }
  if (about.shows_machine)
    named.insert(
        named.end(),
        {{other_row, Scope::other}, {idle_row, Scope::idle}, {machine_row, Scope::machine}});
  return named;
}

std::string as_word(std::string_view text) {
  std::string word{text};
  std::ranges::replace_if(
      word,
      [](char c) { return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9'); },
      '_');
  return word;
}

} // namespace ergon::fleet

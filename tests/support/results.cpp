#include <ergon/tests/support/results.hpp>

#include <ergon/bus/text.hpp>

#include <unistd.h>

namespace ergon::test {

std::vector<Json> json_lines(std::string_view text) {
  std::vector<Json> objects;
  while (contains(text, "\n"))
    if (const auto line = take_until(text, '\n'); line.starts_with('{'))
      objects.push_back(Json::parse(line));
  return objects;
}

std::vector<Json> rows_of(std::string_view text, std::string_view type, std::string_view target) {
  auto rows = json_lines(text);
  std::erase_if(rows, [&](const Json& row) {
    return row.value("type", "") != type || row.value("target", "") != target;
  });
  return rows;
}

Json summary_of(std::string_view text, std::string_view target) {
  const auto rows = rows_of(text, "summary", target);
  INFO("the summary of ", target, " in ", text.substr(text.size() - std::min(text.size(), 2000UL)));
  REQUIRE(rows.size() == 1);
  return rows[0];
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool as_root_or_skip(std::string_view what) {
  if (::geteuid() != 0)
    skip(std::string{what} + " needs root");
  return ::geteuid() == 0;
}

} // namespace ergon::test

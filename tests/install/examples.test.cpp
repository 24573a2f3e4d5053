#include <ergon/bus/text.hpp>
#include <ergon/tests/install/outside.hpp>

namespace ergon::test {

namespace {

std::string without_indents(std::string_view text) {
  std::string lines = "\n";
  while (!text.empty())
    lines += fmt::format("{}\n", trim(take_until(text, '\n')));
  return lines;
}

} // namespace

TEST_CASE("the examples that are programs run") {
  const auto built = binary_dir() / "examples";
  const auto regions = run({built / "region/region"});
  CHECK(regions.status == 0);
  CHECK(contains(regions.out, "\njob: 2 calls, "));
  CHECK(regions.err == "");
  const auto ticks = run({built / "custom_ticks/custom_ticks"});
  CHECK(ticks.status == 0);
  CHECK(ticks.out.starts_with("allocate: "));
  CHECK(contains(ticks.out, " J\naccumulate: "));
}

TEST_CASE("each block that follows <!-- examples/FILE --> in the docs is a part of that file") {
  std::vector pages{source_dir() / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator{source_dir() / "docs"})
    pages.push_back(entry.path());
  int quotations = 0;
  for (const auto& page : pages) {
    const auto text = is_regular_file(page) ? content_of(page) : "";
    for (std::string_view rest = text; !rest.empty();) {
      auto line = take_until(rest, '\n');
      if (take_word(line) != "<!--" || !trim(line).starts_with("examples/"))
        continue;
      const auto file = source_dir() / take_word(line);
      take_until(rest, '\n');
      const auto quoted = rest.substr(0, rest.find("```"));
      INFO(page, " quotes ", file, ":\n", quoted);
      CHECK(contains(without_indents(content_of(file)), without_indents(quoted)));
      ++quotations;
    }
  }
  CHECK(quotations >= 5);
}

} // namespace ergon::test

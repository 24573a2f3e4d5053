#include <ergon/bus/text.hpp>
#include <ergon/tests/app/bad_input/bounded.hpp>

#include <map>
#include <set>

namespace ergon::test {

namespace {

/// Each command with words that make it work at once.
const std::map<std::string, Words> quick_lines{
    {"monitor", {"-d", "1ms", "absent"}},
    {"run", {"-r", "1", "--", "true"}},
    {"compare", {"-r", "1", "true", "true"}},
    {"top", {}},
    {"record", {"--force", "-o", "new.ergon", "--", "true"}},
    {"import", {"stacks"}},
    {"report", {"stacks.ergon"}},
    {"query", {"stacks.ergon", "SELECT 1"}},
    {"export", {"stacks.ergon", "--format", "folded"}},
    {"replay", {"reports.csv"}},
    {"calibrate", {"reports.csv", "-o", "model.json"}},
    {"events", {}},
    {"doctor", {}}};

/// What an option needs beside it to have any effect.
Words companions_of(const std::string& command, std::string_view option) {
  if (option == "--frequency" || option == "--stack-kib" || option == "--debug-dir")
    return {"--samples"};
  if (command == "record" && (option == "--depth" || option == "--probe"))
    return {"--calls"};
  return {};
}

/// Whether the help calls a value by a word that any text cannot stand for.
bool has_a_form(std::string_view value) {
  static const std::set<std::string_view> forms{
      "N", "N,...", "TIME", "WATTS", "HZ", "FACTOR", "KEY", "HOW", "URL", "DIR", "G_PER_KWH"};
  return forms.contains(value) || contains(value, "=") || value.ends_with("PORT");
}

/// Gives an option values that are empty, cut short, of the wrong kind, huge and deeply nested.
void try_bad_values(const Scratch& folder, const Words& line, const std::string& option,
                    bool refused) {
  static const Words values{"", "1e", "\x1b[2J\xff?", std::string(100'000, '9'),
                            repeated("(", 50'000) + repeated(")", 50'000)};
  for (const auto& value : values) {
    INFO(line.front(), " ", option, ": ", printable(value.substr(0, 9)));
    auto words = line;
    words.insert(std::ranges::find(words, "--"), {option, value});
    const auto outcome = run_bounded(folder, words);
    CHECK((outcome.status != 0 || !refused));
    CHECK((!value.empty() || (outcome.status == 2 && contains(outcome.err, "is empty"))));
    CHECK_FALSE(contains(outcome.err, "\x1b[2J"));
  }
}

} // namespace

TEST_CASE("bad input: every option of every command answers at once, whatever its value") {
  const Scratch folder;
  folder.write("stacks", "main;work 5\n");
  folder.write("reports.csv", "timestamp,sensor,target,cycles\n1000,h,a,5\n2000,h,a,6\n");
  REQUIRE(run_bounded(folder, {"import", "stacks", "-o", "stacks.ergon"}).status == 0);
  std::set<std::string> tried;
  for (const auto& [command, quick] : quick_lines) {
    const auto help = run(ergon_with({command, "--help"})).out;
    auto line = Words{command};
    if (contains(help, "--docker-socket"))
      line = line + Words{"--backend", "procfs", "--docker-socket", "absent"};
    for (std::string_view rest = help; !rest.empty();) {
      auto entry = take_until(rest, '\n');
      if (!entry.starts_with("  -"))
        continue;
      entry.remove_prefix(entry.find("--"));
      const std::string option{take_word(entry)};
      entry.remove_prefix(entry.starts_with(" ]") ? 2 : 0);
      const auto value = entry.starts_with("  ") ? "" : take_word(entry);
      // Commands share most options. A command line is run, and passes its own status on.
      if (value.empty() || value == "COMMAND" || value == "PROGRAM" ||
          !tried.insert(option + std::string{trim(entry).substr(0, 12)}).second)
        continue;
      try_bad_values(folder, line + companions_of(command, option) + quick, option,
                     has_a_form(value));
    }
  }
  CHECK(tried.size() > 60);
}

TEST_CASE("bad input: patterns that the C library takes minutes or gigabytes for") {
  const Scratch folder;
  const auto matching = [](const std::string& pattern) {
    return Words{"monitor", "--backend", "procfs", "-d", "1ms", "--match", pattern};
  };
  check_refusal(folder, matching("((a{255}){255}){255}"), "repetition");
  check_refusal(folder, matching(R"((.*)(.*)(.*)(.*)\1\2\3\4x)"), "escape sequence: \\1");
  check_refusal(folder, matching(R"(\<java\>)"), "write \\b");
  check_refusal(folder, matching(repeated("a", 4001)), "up to 4000 characters");
  for (const auto& pattern : {"a" + repeated("+", 40), repeated("(", 900) + repeated(")", 900)})
    CHECK(run_bounded(folder, matching(pattern)).status == 0);
}

TEST_CASE("bad input: sweeps and expressions that are too large") {
  const Scratch folder;
  check_refusal(folder, {"compare", "-P", "n=1..1e18", "true {n}"}, "over 10000 commands");
  check_refusal(folder, {"compare", "-L", "n=a," + repeated("b", 100'000), repeated("{n}", 40'000)},
                "over 16 MiB");
  check_refusal(folder, {"compare", "-P", "n=1..9999", "{n}" + repeated("{", 100'000)},
                "over 16 MiB");
  const auto with = [](const std::string& expression) {
    return Words{"run", "--backend", "procfs", "--expression", expression, "--", "true"};
  };
  check_refusal(folder, with("a=" + repeated("1+", 2000) + "1"), "the limit is 4000");
  check_refusal(folder, with("a=" + repeated("(", 3000)), "never closed");
  CHECK(run_bounded(folder, with("a=" + repeated("(", 1900) + "1" + repeated(")", 1900))).status ==
        0);
}

} // namespace ergon::test

#pragma once

#include <ergon/bus/text.hpp>
#include <ergon/tests/support/results.hpp>

#include <map>

namespace ergon::test {

/// How many calls each path had. A path's names are joined by ';', outermost first.
using Paths = std::map<std::string, long>;

/// A folder that any user may write, in which the programs of tests/probed are recorded.
class Probed {
public:
  Probed() { std::filesystem::permissions(folder_.path(), std::filesystem::perms::all); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }
  [[nodiscard]] std::string file() const { return folder() / "run.ergon"; }

  /// Returns the path of a copy of a program or library.
  [[nodiscard]] std::string program(const std::string& name = "probed") const {
    copy_file(binary_dir() / "tests/bin" / name, folder() / name,
              std::filesystem::copy_options::skip_existing);
    return folder() / name;
  }

  [[nodiscard]] Words recorder(const Words& command, const Words& options = {}) const {
    return ergon_with({"record", "--calls", "--force", "-o", file()}) + options + Words{"--"} +
           command;
  }

  /// Fails the test unless the recorder ends with this status.
  Outcome record(const Words& command, const Words& options = {}, int status = 0,
                 User user = User::current) const {
    auto outcome = run(recorder(command, options), user);
    INFO(outcome.err);
    REQUIRE(outcome.status == status);
    return outcome;
  }

  /// Returns the one value that a query gives, or nothing if it fails.
  [[nodiscard]] std::string value(const std::string& query) const {
    const auto csv = run(ergon_with({"query", file(), query})).out;
    return std::string{trim(std::string_view{csv}.substr(csv.find('\n') + 1))};
  }

  [[nodiscard]] double number(const std::string& query) const {
    const auto result = parse_number<double>(value(query));
    INFO(query);
    REQUIRE(result);
    return *result;
  }

  [[nodiscard]] double of(const std::string& function, const std::string& column) const {
    return number("SELECT total(" + column + ") FROM flat_profile WHERE name = '" + function + "'");
  }

  [[nodiscard]] double stat(const std::string& name) const {
    return number("SELECT total(value) FROM stats WHERE name GLOB '" + name + "'");
  }

  [[nodiscard]] double unclosed() const {
    return number("SELECT count(*) FROM calls WHERE dur < 0");
  }

  [[nodiscard]] Paths paths() const {
    const auto rows = value(R"(
      WITH RECURSIVE tree AS MATERIALIZED (SELECT * FROM call_tree WHERE calls > 0),
        paths (id, path, calls) AS (
          SELECT id, name, calls FROM tree WHERE parent IS NULL
          UNION ALL SELECT tree.id, path || ';' || name, tree.calls
            FROM paths JOIN tree ON parent = paths.id)
      SELECT calls || ' ' || path || ';' AS row FROM paths WHERE path NOT GLOB '*for ergon]')");
    Paths found;
    for (std::string_view rest = rows; !rest.empty();) {
      auto row = take_until(rest, '\n');
      row = row.substr(0, row.rfind(';')).substr(row.starts_with('"') ? 1 : 0);
      const auto calls = parse_number<long>(take_until(row, ' ')).value();
      found[std::string{row}] += calls;
    }
    return found;
  }

private:
  Scratch folder_;
};

/// How many calls fib(n) makes, with itself.
[[nodiscard]] inline double fib_calls(int n) {
  double before = 1;
  double calls = 1;
  for (; n > 1; --n)
    calls += std::exchange(before, calls) + 1;
  return calls;
}

} // namespace ergon::test

template <>
struct doctest::StringMaker<ergon::test::Paths> {
  static String convert(const ergon::test::Paths& paths) {
    return ergon::test::Json(paths).dump(1).c_str();
  }
};

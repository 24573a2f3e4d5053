#include <ergon/reporters/top/board_sheet.hpp>

#include <ergon/reporters/top/machine_lines.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/results.hpp>

#include <clocale>

using namespace ergon;
using namespace ergon::test;

namespace {

struct InUtf8 {
  InUtf8() { REQUIRE(std::setlocale(LC_CTYPE, "C.UTF-8") != nullptr); }
  ~InUtf8() { std::setlocale(LC_CTYPE, "C"); }
};

using Used = std::vector<std::pair<std::string, double>>;

/// Two seconds in which rows used these joules, of the machine's 40.
Frame two_seconds_of(const Used& used, Kind kind = Kind::app) {
  static const auto joules = make_column({Section::field, "joules", "J"});
  std::vector<Row> rows;
  for (const auto& [name, amount] : used)
    rows.push_back({kind, name});
  Frame frame;
  frame.tick.interval_ns = 2'000'000'000;
  frame.set_rows(make_rows(rows));
  const auto figures = frame.add(joules);
  figures[machine_row] = {40, Mark::measured};
  figures[targets_row] = {30, Mark::attributed};
  figures[idle_row] = {10, Mark::attributed};
  for (std::size_t i = 0; i < used.size(); ++i)
    figures[first_target_row + i] = {used[i].second, Mark::attributed};
  return frame;
}

/// Returns ASCII lines with single spaces.
std::vector<std::string> words_on(const top::Screen& screen) {
  std::vector<std::string> lines;
  for (const auto& line : screen) {
    auto& text = lines.emplace_back();
    for (const auto& run : line.runs())
      for (const auto letter : run.text)
        if (letter != ' ' || (!text.empty() && text.back() != ' '))
          text += static_cast<char>(letter);
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::vector<std::string> listed_on(const top::Board& board, top::Listing& listing,
                                   top::Size size = {40, 10}) {
  top::Screen screen;
  listing.paint(top::sheet_of(board, Split::app, 0), size, screen);
  return words_on(screen);
}

constexpr double not_known = Figure{}.value;

} // namespace

TEST_CASE("a wide screen has room for a name whose escapes are longer than its bytes") {
  top::Board board;
  board.add(two_seconds_of({{"a\x01\x02\x03\x04\x05\x06\x07", 2}}));
  top::Listing listing{top::titles::watts};
  CHECK(
      listed_on(board, listing, {200, 10}).at(1).starts_with(R"(a\x01\x02\x03\x04\x05\x06\x07 )"));
}

TEST_CASE("a board's rows keep their joules after they end, and unknown is never 0") {
  top::Board board;
  board.add(two_seconds_of({{"a", 2}, {"b", 8}, {"gap", not_known}, {"never", not_known}}));
  board.add(two_seconds_of({{"gap", 1}, {"a", 6}, {"never", not_known}}));
  top::Listing listing{top::titles::watts};
  CHECK(listed_on(board, listing) ==
        Words{"NAME WATTSv JOULES", "a 3.000 8.00", "gap 0.500 1.00+", "b - 8.00", "never - -"});
  listing.reverse();
  CHECK(listed_on(board, listing).at(1) == "gap 0.500 1.00+");
  CHECK(listed_on(board, listing).back() == "never - -");
  CHECK(listed_on(board, listing, {100, 10}).at(2).ends_with(" -#"));

  top::Screen screen;
  top::paint_machine(board, {.budget = {.max_watts = 40}}, {"bpf", "share"}, 80, screen);
  const auto lines = words_on(screen);
  CHECK(lines.at(1) == "Power 20.00 W [|||||||||| ] idle 5.00 W rows 15.00 W other -");
  CHECK(lines.at(2).starts_with("Energy 80.00 J"));
  CHECK(lines.at(3) == "Source measured, rows attributed (back end bpf, formula share)");
}

TEST_CASE("a board stays bounded, and a pid that is used again starts from nothing") {
  top::Board board;
  for (int tick = 0; tick < 100; ++tick) {
    Used used;
    for (int i = 0; i < 50; ++i)
      used.emplace_back(std::to_string(tick * 50 + i), 1);
    board.add(two_seconds_of(used));
  }
  CHECK(board.entries().size() == first_target_row + 50 + top::Board::most_ended);
  for (int tick = 0; tick <= 150; ++tick)
    board.add(two_seconds_of({}));
  CHECK(board.entries().size() == first_target_row);

  for (const auto& used : {Used{{"7", 4}}, Used{}, Used{{"7", 1}}, Used{{"7", 2}}})
    board.add(two_seconds_of(used, Kind::pid));
  CHECK(top::Board::total(*board.field("joules"), board.entries().back()).value == 3);
}

TEST_CASE("the cursor stays at the top until it is moved, and then with its row") {
  top::Board board;
  top::Listing listing{top::titles::watts};
  const auto chosen_after = [&](const Used& used) {
    board.add(two_seconds_of(used));
    const auto lines = listed_on(board, listing, {40, 3});
    const auto name = listing.chosen().substr(1);
    CHECK((lines.at(1).starts_with(name) || lines.at(2).starts_with(name)));
    return name;
  };
  CHECK(chosen_after({{"a", 3}, {"b", 2}, {"c", 1}}) == "a");
  CHECK(chosen_after({{"a", 1}, {"b", 2}, {"c", 3}}) == "c");
  listing.move(1);
  CHECK(chosen_after({{"a", 1}, {"b", 2}, {"c", 3}}) == "b");
  CHECK(chosen_after({{"a", 2}, {"b", 1}, {"c", 3}}) == "b");
}

TEST_CASE("any bytes fill exactly the columns that they are given, with nothing but text") {
  const InUtf8 locale;
  check_property([](const std::vector<std::string>& noise) {
    std::string text;
    for (const auto& part : noise)
      text += part.substr(0, 2) +
              *rc::gen::element<std::string>("語", "e\u0301", "\u202e", "\x1b", "\u009b", "😀", "");
    const auto width = *rc::gen::inRange<std::size_t>(1, 30);
    top::Line line{20};
    line.add(text, top::Style::plain, width);
    const auto& shown = line.runs().at(0).text;
    RC_ASSERT(::wcswidth(shown.data(), shown.size()) == std::min(static_cast<int>(width), 20));
    RC_ASSERT(shown.find(L'\u202e') == std::wstring::npos);
  });
  CHECK(top::sparkline(std::array{0.F, NAN, 4.F, 7.F, 9.F}, 7) == "▁ ▄▇▇");
}

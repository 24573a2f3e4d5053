#include <ergon/tests/page/story.hpp>

namespace ergon::test {

TEST_CASE("a page has the totals of its range, with their marks") {
  const auto data = data_of(
      page_of(story_ticks(), {story_start_ns + 3 * second_ns, story_start_ns + 6 * second_ns}));
  CHECK(data["from"] == 3 * second_ns);
  CHECK(data["to"] == 6 * second_ns);
  const auto& ticks = data["ticks"];
  CHECK(ticks["measures"][1]["marks"] == "attributed");
  CHECK(ticks["rows"][0]["totals"] == Json{3, 5});
  CHECK(ticks["rows"][0]["points"][1] == Json{3, 1, 1});
  CHECK(ticks["rows"][0]["signs"] == Json::array({"", "^"}));
}

TEST_CASE("targets that overlap are not stacked") {
  auto frames = story_ticks();
  CHECK(data_of(page_of(frames))["ticks"]["measures"][1]["stacks"] == true);
  frames[2].series()[0].figures[targets_row].value = 3;
  CHECK(data_of(page_of(frames))["ticks"]["measures"][1]["stacks"] == false);
}

TEST_CASE("an unknown figure is null and a gap, and a row that is absent did nothing") {
  auto frames = story_ticks();
  frames[1].series()[0].figures[first_target_row] = {};
  frames[2].set_rows(make_rows({{Kind::app, "a"}}));
  const auto ticks = data_of(page_of(frames))["ticks"];
  CHECK(ticks["rows"][0]["points"][1] == Json{3, nullptr, 3, 3, 1, 1, 1, 1});
  CHECK(ticks["rows"][0]["signs"][1] == "^+");
  CHECK(ticks["rows"][1]["points"][1] == Json{2, 2, 0, 2, 2, 2, 2, 2});
  CHECK(ticks["measures"][1]["gaps"] == Json::array({1}));
}

TEST_CASE("the targets that no chart has room for are summed in one row") {
  std::vector<Row> rows;
  rows.reserve(100);
  for (int row = 0; row < 100; ++row)
    rows.push_back({Kind::pid, std::to_string(row)});
  auto frame = frame_of(story_start_ns, second_ns, 0, 0);
  frame.set_rows(make_rows(rows));
  for (std::size_t row = 0; row < rows.size(); ++row)
    frame.series()[0].figures[first_target_row + row] = {static_cast<double>(row)};
  const auto listed = data_of(page_of({frame}))["ticks"]["rows"];
  CHECK(listed[0]["name"] == "99");
  CHECK(listed[99]["points"] == nullptr);
  CHECK(listed[100]["role"] == "rest");
  CHECK(listed[100]["points"][0][0] == 91 * 92 / 2);
}

TEST_CASE("a tid that is used again has a lane for each of its threads") {
  auto frames = story_ticks();
  const auto at = [](int tenths) { return story_start_ns + tenths * (100 * ms); };
  frames[0] =
      with_batch(frames[0], {.events = {SchedEvent::found(at(0), 7, ThreadState::running, 0),
                                        SchedEvent::switched(at(5), 0, 7, ThreadState::dead, 0)},
                             .threads = {{7, 7, "first"}}});
  frames[1] = with_batch(
      frames[1], {.events = {SchedEvent::created(at(12), 7, 1)}, .threads = {{7, 7, "second"}}});
  const auto lanes = data_of(page_of(frames))["threads"]["lanes"];
  REQUIRE(lanes.size() == 2);
  CHECK(lanes[0]["ns"] == Json{500 * ms, 0, 0, 0, 0});
  CHECK(lanes[1]["ns"] == Json{0, 800 * ms, 0, 0, 0});
  CHECK(lanes[0]["pieces"] != "");
  CHECK(lanes[1]["pieces"] != "");
}

TEST_CASE("a page names a command without its arguments") {
  auto frames = story_ticks();
  for (auto& frame : frames)
    frame.set_rows(make_rows({{Kind::command, "prog --token hunter2"}, {Kind::app, "b"}}));
  add_story_threads(frames);
  const auto page = page_of(frames);
  CHECK(data_of(page)["threads"]["lanes"][0]["app"] == "prog");
  CHECK(!contains(page, "hunter2"));
}

TEST_CASE("a page names a module without its folder") {
  auto frames = story_ticks();
  add_story_samples(frames);
  const auto page = page_of(frames);
  CHECK(contains(data_of(page)["profiles"][0]["symbols"]["modules"].dump(), "\"app\""));
  CHECK(!contains(page, "/opt/private"));
}

TEST_CASE("a page keeps the licence notice of Chart.js") {
  const auto page = page_of(story_ticks());
  CHECK(contains(page, "Chart.js Contributors"));
  CHECK(contains(page, "MIT License"));
}

} // namespace ergon::test

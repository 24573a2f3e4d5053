#include <ergon/sensors/replay/replay_source.hpp>
#include <ergon/tests/reporters/written.hpp>
#include <ergon/tests/support/property.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

std::vector<Frame> read_back(const std::string& text) {
  const Scratch scratch;
  ReplaySource source{{.inputs = {scratch.write("in", text)}, .per_core = true}};
  Heard heard;
  std::vector<Frame> frames;
  while (auto frame = source.next(heard))
    frames.push_back(std::move(*frame));
  RC_ASSERT(heard.times(Anomaly::input_records_skipped) == 0U);
  return frames;
}

std::string awkward_text() {
  const std::vector<std::string> pieces{"a", "B",  "'", "=", "-", "\"", ",", ";",  "\n",    "\r",
                                        " ", "\\", "é", "{", "}", "#",  ".", "\t", "target"};
  std::string text;
  for (auto size = *rc::gen::inRange(0, 6); size > 0; --size)
    text += *rc::gen::elementOf(pieces);
  return text;
}

Figure some_figure(double divisor) {
  if (*rc::gen::inRange(0, 5) == 0)
    return {};
  return {static_cast<double>(*rc::gen::inRange<std::int64_t>(0, 1'000'000'000'000)) / divisor,
          *rc::gen::element(Mark::none, Mark::scaled, Mark::partial | Mark::user_only)};
}

Frame some_frame(const std::vector<Row>& targets, const std::string& event, std::int64_t time_ns) {
  auto frame = frame_of(targets, time_ns);
  frame.tick.interval_ns = *rc::gen::inRange<std::int64_t>(1, 5'000'000'000);
  for (const auto& column : {seconds_column, Column{Section::counter, event},
                             Column{.section = Section::counter, .name = event, .core = 1}})
    for (auto& figure : frame.add(make_column(column)))
      figure = some_figure(column.section == Section::field ? 1e9 : 1);
  return frame;
}

bool same_figure(Figure a, Figure b) {
  return a.known() ? a.value == b.value && a.marks == b.marks : !b.known();
}

} // namespace

TEST_CASE("what JSON and CSV write is replayed as it was") {
  check_property([] {
    std::vector<Row> targets;
    for (auto count = *rc::gen::inRange(0, 4); count > 0; --count)
      targets.push_back({Kind::container,
                         awkward_text(),
                         {{awkward_text(), awkward_text() + std::to_string(count)}}});
    const auto event = "E" + awkward_text();
    std::vector<Frame> frames{some_frame(targets, event, 5), some_frame(targets, event, 6)};
    fill(frames[0], joules_column, {{0, {12.5, Mark::measured}}});
    fill(frames[1], joules_column, {{0, {99, Mark::estimated}}});

    const auto again = read_back(written({*rc::gen::element<std::string>("json", "csv")}, frames,
                                         {.shows_machine = true}, Summary{frames[1], 2}));
    RC_ASSERT(again.size() == 2U);
    RC_ASSERT(again[0].at(machine_row, Section::reading, "package_joules").value == 12.5);
    RC_ASSERT(!again[1].at(machine_row, Section::reading, "package_joules").known());
    for (std::size_t tick = 0; tick < 2; ++tick) {
      RC_ASSERT(again[tick].tick.time_ns == frames[tick].tick.time_ns);
      RC_ASSERT(again[tick].tick.interval_ns == frames[tick].tick.interval_ns);
      RC_ASSERT(again[tick].rows() == frames[tick].rows());
      for (std::size_t series = 0; series < 3; ++series) {
        const auto& [column, figures] = frames[tick].series()[series];
        RC_ASSERT(*again[tick].series()[series].column == *column);
        for (std::size_t row = 0; row < figures.size(); ++row)
          RC_ASSERT(row == targets_row ||
                    same_figure(figures[row], again[tick].series()[series].figures[row]));
      }
    }
  });
}

TEST_CASE("HWPC reports are replayed with their intervals, CPU time, counters and energy") {
  check_property([] {
    std::vector<Frame> frames;
    for (std::int64_t tick = 1; tick <= 3; ++tick) {
      auto& frame = frames.emplace_back(
          frame_of({{Kind::container, "a" + awkward_text()}}, tick * tick * 1'000'000'000));
      frame.tick.interval_ns = *rc::gen::inRange<std::int64_t>(1, 5'000'000'000);
      const double part = *rc::gen::inRange(0, 1000) / 8.0;
      fill(frame, seconds_column, {{0, {part + 1}}, {2, {1}}, {4, {part}}});
      fill(frame, cycles_column, {{0, {8 * part + 5}}, {2, {5}}, {4, {8 * part}}});
      fill(frame, {Section::reading, "package_joules", "J"}, {{0, {part, Mark::measured}}});
    }
    const auto again = read_back(written({"hwpc"}, frames));
    RC_ASSERT(again.size() == 3U);
    for (std::size_t tick = 0; tick < 3; ++tick) {
      RC_ASSERT(again[tick].tick.interval_ns == frames[tick].tick.interval_ns);
      RC_ASSERT(again[tick].rows() == frames[tick].rows());
      for (const auto& [column, figures] : frames[tick].series())
        for (const auto row : {machine_row, other_row, first_target_row})
          RC_ASSERT(same_figure(figures[row], again[tick].at(row, column->section, column->name)));
    }
  });
}

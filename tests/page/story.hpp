#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/reporters/page/page.hpp>
#include <ergon/tests/recording/recorded.hpp>
#include <ergon/tests/support/results.hpp>

namespace ergon::test {

inline constexpr std::int64_t story_start_ns = 1000 * second_ns;
inline constexpr std::int64_t ms = 1'000'000;

/// Eight ticks of a second. "a" draws 3 W in the first half and 1 W in the second, and "b" 2 W.
inline std::vector<Frame> story_ticks(const std::string& a = "a") {
  static const auto cpu = make_column({Section::field, "cpu_seconds", "s"});
  const auto rows = make_rows({{Kind::app, a}, {Kind::app, "b"}});
  std::vector<Frame> frames;
  for (int tick = 0; tick < 8; ++tick) {
    const double watts = tick < 4 ? 3 : 1;
    auto& frame =
        frames.emplace_back(frame_of(story_start_ns + (tick + 1) * second_ns, second_ns, watts, 2));
    frame.set_rows(rows);
    frame.series()[0].figures[targets_row] = {watts + 2, Mark::attributed};
    const auto seconds = frame.add(cpu);
    seconds[first_target_row] = seconds[targets_row] = {1};
    seconds[first_target_row + 1] = {0};
  }
  return frames;
}

/// Thread 10 runs all the time. It wakes thread 11 at 2 s, which runs from 3 s to 4 s.
inline void add_story_threads(std::vector<Frame>& frames, const std::string& name = "waker") {
  const auto rows = std::make_shared<const std::vector<Row>>(1, frames[0].rows()[first_target_row]);
  const auto at = [](int seconds) { return story_start_ns + seconds * second_ns; };
  std::vector<SchedBatch> batches(frames.size());
  batches[0].threads = {{10, 10, name, rows}, {11, 10, "sleeper", rows}};
  batches[0].events = {SchedEvent::found(at(0), 10, ThreadState::running, 0),
                       SchedEvent::found(at(0), 11, ThreadState::sleeping, 0)};
  batches[2].events = {SchedEvent::waking(at(2), 11, 10)};
  batches[3].events = {SchedEvent::switched(at(3), 1, 0, ThreadState::runnable, 11)};
  batches[4].events = {SchedEvent::switched(at(4), 1, 11, ThreadState::sleeping, 0)};
  for (std::size_t tick = 0; tick < frames.size(); ++tick)
    frames[tick] = with_batch(frames[tick], batches[tick]);
}

/// Thread 10 is in "main" all the time: until 3 s in `early`, and from 4 s on in "late".
inline void add_story_samples(std::vector<Frame>& frames, const std::string& early = "early",
                              const std::string& thread = "waker") {
  const auto rows = std::make_shared<const std::vector<Row>>(1, frames[0].rows()[first_target_row]);
  for (std::size_t tick = 0; tick < frames.size(); ++tick) {
    const auto end_ns = frames[tick].tick.time_ns;
    CallBatch batch{end_ns - second_ns, end_ns};
    if (tick == 0) {
      batch.symbols = {
          {"main", "/opt/private/app"}, {early, "/opt/private/app"}, {"late", "libz.so"}};
      batch.stacks = {{0, 1}, {1, 2}, {1, 3}};
      batch.threads = {{10, 10, thread, rows}};
    }
    const StackId stack = tick > 3 ? 3 : 2;
    for (auto ts = batch.begin_ns + 5 * ms; ts < end_ns; ts += 10 * ms)
      batch.samples.push_back({ts, 10, 10, tick == 3 ? 1 : stack, 1, 10 * ms});
    frames[tick].calls = {std::make_shared<const CallBatch>(std::move(batch))};
  }
}

inline std::string page_of(const std::vector<Frame>& frames, recording::TimeRange range = {},
                           std::string_view title = "story") {
  const Recorded recorded;
  recorded.write(frames);
  const recording::Reader reader{recorded.path};
  return page::of_recording(recording::CallStore{reader}, range, title);
}

inline Json data_of(const std::string& page) {
  const auto start = page.find('{', page.find("id=\"data\""));
  return Json::parse(page.substr(start, page.find("</script>", start) - start));
}

} // namespace ergon::test

#include <ergon/tests/recording/recorded.hpp>

#include <ergon/recording/threads/event_codec.hpp>
#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/event_writer.hpp>
#include <ergon/reporters/reports/latencies.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>
#include <ergon/reporters/reports/waker_counts.hpp>
#include <ergon/tests/support/property.hpp>

#include <algorithm>

namespace ergon::test {

namespace {

using Event = SchedEvent;
using State = ThreadState;

/// Thread 11 of "a" runs from 0 to 30, waits for the disk until 12 wakes it at 110, and runs from
/// 120 on. Thread 12 of "a" runs from 30 to 120 and is then preempted. Thread 21 of "b" sleeps.
std::vector<Frame> two_ticks_of_threads() {
  const auto a = std::make_shared<const std::vector<Row>>(1, Row{Kind::app, "a"});
  const auto b = std::make_shared<const std::vector<Row>>(1, Row{Kind::app, "b"});
  const auto functions =
      std::make_shared<const std::vector<std::string>>(std::vector<std::string>{"", "read_disk"});
  return {with_batch(
              frame_of(100, 100, 10, 0),
              {.events = {Event::found(0, 21, State::sleeping, 0),
                          Event::switched(0, 1, 0, State::runnable, 11),
                          Event::switched(30, 1, 11, State::blocked, 12)},
               .threads = {{11, 11, "reader", a}, {12, 11, "=worker", a}, {21, 21, "idler", b}}}),
          with_batch(frame_of(200, 100, 20, 0),
                     {.events = {Event::waking(110, 11, 12), Event::reason(110, 11, IoWait::yes, 1),
                                 Event::switched(120, 1, 12, State::preempted, 11)},
                      .functions = functions})};
}

Event any_event(std::int64_t ts) {
  const int tid = *rc::gen::inRange(1, 6);
  const int other = *rc::gen::inRange(0, 6);
  const auto state =
      *rc::gen::element(State::runnable, State::sleeping, State::blocked, State::dead);
  const auto switched = Event::switched(ts, other % 2, tid, state, other);
  return *rc::gen::element(switched, switched, switched, Event::waking(ts, tid, other),
                           Event::waking(ts, other, tid), Event::reason(ts, tid, IoWait::yes, 0),
                           Event::created(ts, tid, other), Event::ended(ts, tid));
}

std::vector<StateRow> by_thread(std::vector<StateRow> rows) {
  std::ranges::stable_sort(rows, {}, &StateRow::tid);
  return rows;
}

std::string written_by(void (*write)(const ThreadSummary&, Output&), const ThreadSummary& summary) {
  const Scratch folder;
  write(summary, *Output::to_file(folder.path() / "out", false));
  return content_of(folder.path() / "out");
}

} // namespace

TEST_CASE("thread_state shows the recorded events as rows") {
  const Recorded file;
  file.write(two_ticks_of_threads());
  CHECK(file.csv("SELECT * FROM thread_state ORDER BY ts, tid") ==
        "ts,dur,tid,state,cpu,io_wait,blocked_function,waker_tid,utid\n"
        "0,30,11,Running,1,,,,1\n"
        "0,-1,21,S,,,,,3\n"
        "30,80,11,D,,1,read_disk,,1\n"
        "30,90,12,Running,1,,,,2\n"
        "110,10,11,R,,,,12,1\n"
        "120,-1,11,Running,1,,,,1\n"
        "120,-1,12,R+,,,,,2\n");
  CHECK(file.csv("SELECT tid, pid, name FROM threads") ==
        "tid,pid,name\n11,11,reader\n12,11,'=worker\n21,21,idler\n");
}

TEST_CASE("conditions that narrow the search select what they would without it") {
  const Recorded file;
  file.write(two_ticks_of_threads());
  for (const auto& [condition, count] : {std::pair{"ts = 30", 2},
                                         {"ts > 30", 3},
                                         {"ts >= 29.5 AND ts < 110.5", 3},
                                         {"ts <= '30'", 4},
                                         {"ts < 'text'", 7},
                                         {"ts > NULL", 0},
                                         {"ts < 1e30 AND ts > -1e30", 7},
                                         {"tid = 11", 4},
                                         {"tid IN (12, 21)", 3},
                                         {"tid = 11 AND tid = 12", 0},
                                         {"ts = 30 OR ts = 120", 4},
                                         {"ts = 0 OR ts BETWEEN 0 AND 30", 4},
                                         {"ts = 0 OR tid = 11", 5}}) {
    INFO(std::string{condition});
    CHECK(file.csv(std::string{"SELECT count(*) AS n FROM thread_state WHERE "} + condition) ==
          "n\n" + std::to_string(count) + '\n');
  }
}

TEST_CASE("a search of any range finds the tracker's rows, however the events fall into blocks") {
  check_property([] {
    SchedBatch batch;
    for (int left = *rc::gen::inRange(0, 120); left > 0; --left)
      batch.events.push_back(any_event(batch.end_ns += *rc::gen::inRange(0, 3)));
    const Recorded file;
    recording::Writer writer{file.path, false, {}};
    recording::EventWriter events{writer, *rc::gen::inRange<std::size_t>(1, 9)};
    events.add(batch);
    events.flush();
    writer.finish({});

    const auto first_ns = *rc::gen::inRange<std::int64_t>(-1, batch.end_ns + 2);
    recording::StateSearch::Filter filter{{first_ns, first_ns + *rc::gen::inRange(0, 20)}};
    if (*rc::gen::arbitrary<bool>())
      filter.tid = 3;
    ThreadTracker tracker;
    std::vector<StateRow> expected;
    tracker.feed(batch.events, expected);
    std::ranges::copy(tracker.pending(), std::back_inserter(expected));
    std::erase_if(expected, [&](const StateRow& row) { return !filter.takes(row); });

    const recording::Reader reader{file.path};
    const recording::Segments segments{reader};
    recording::StateSearch search{segments, filter};
    std::vector<StateRow> found;
    for (auto rows = search.next(); !rows.empty(); rows = search.next())
      found.insert(found.end(), rows.begin(), rows.end());
    RC_ASSERT(std::ranges::equal(by_thread(found), by_thread(expected)));
  });
}

TEST_CASE("a query of a range reads neither earlier blocks nor those that a long sleep outlasts") {
  SchedBatch batch{.end_ns = 1000, .events = {Event::found(0, 2, State::runnable, 0)}};
  for (int ts = 1; ts < 1000; ++ts) {
    batch.events.push_back(ts % 2 == 0 ? Event::switched(ts, 0, 0, State::runnable, 1)
                                       : Event::switched(ts, 0, 1, State::sleeping, 0));
    if (ts == 300 || ts == 900)
      batch.events.push_back(Event::found(ts, 2, State::sleeping, 0));
  }
  const Recorded file;
  recording::Writer writer{file.path, false, {}};
  recording::EventWriter events{writer, 20};
  events.add(batch);
  events.flush();
  writer.finish({});
  file.alter("UPDATE blocks SET data = 'x' WHERE stream = 'scheduling' AND (last_ns < 270 OR "
             "first_ns BETWEEN 340 AND 850 OR first_ns > 930)");
  CHECK(file.csv("SELECT tid, dur FROM thread_state WHERE ts = 300 ORDER BY tid") ==
        "tid,dur\n1,1\n2,600\n");
  CHECK_THROWS_WITH(std::ignore = file.csv("SELECT * FROM thread_state"),
                    doctest::Contains{"is damaged: a block's header"});
}

TEST_CASE("a block that is cut anywhere is refused") {
  recording::ByteWriter bytes;
  const auto events = two_ticks_of_threads()[1].scheduling[0]->events;
  recording::encode_events(events, bytes);
  std::vector<Event> read;
  recording::decode_events(recording::ByteReader{bytes.view()}, read);
  CHECK(read == events);
  for (std::size_t size = 0; size < bytes.view().size(); ++size)
    CHECK_THROWS_AS(decode_events(recording::ByteReader{bytes.view().substr(0, size)}, read),
                    recording::BadBlock);
}

TEST_CASE("a tid that is used again is another thread") {
  const auto life = [](std::int64_t start_ns, std::vector<ThreadInfo> threads) {
    return with_batch(frame_of(start_ns + 100, 100, 0, 0),
                      {.events = {Event::created(start_ns + 10, 5, 0),
                                  Event::switched(start_ns + 20, 0, 0, State::runnable, 5),
                                  Event::switched(start_ns + 50, 0, 5, State::dead, 0)},
                       .threads = std::move(threads)});
  };
  const Recorded file;
  file.write({life(0, {{5, 5, "cc"}}), life(100, {{5, 5, "ld"}}), life(200, {})});
  CHECK(file.csv("SELECT name, ts FROM thread_state JOIN threads USING (utid) WHERE state = "
                 "'Running' ORDER BY ts") == "name,ts\ncc,20\nld,120\nld,220\n");
  const auto summary = summarise_threads(recording::Reader{file.path}, {}, 3);
  CHECK(summary.threads.size() == 3);
  REQUIRE(summary.applications.size() == 2);
  CHECK(summary.applications[0].application == "ld");
  CHECK(summary.applications[0].running_ns == 60);
}

TEST_CASE("the summary of threads gives each state's time, the causes, and joules that add up") {
  const Recorded file;
  file.write(two_ticks_of_threads());
  const auto summary = summarise_threads(recording::Reader{file.path}, {}, 3);
  const auto csv = written_by(write_threads_csv, summary);
  const std::string reader_causes = R"("[{""function"":""read_disk"",""ns"":80,""count"":1}]",)"
                                    R"("[{""tid"":12,""name"":""=worker"",""count"":1}]")"
                                    "\n";
  CHECK(csv ==
        "type,time_ns,interval_ns,kind,target,tid,pid,name,threads,running_ns,runnable_ns,"
        "sleeping_ns,blocked_ns,off_cpu_ns,io_wait_ns,switches,wakeups,latency_median_ns,"
        "latency_p99_ns,latency_max_ns,latency_estimated,joules,power_source,flags,"
        "blocking_functions,wakers\n"
        "application,200,200,app,a,,,,2,200,90,0,80,0,80,3,1,10,10,10,false,30.000000000,"
        "attributed,," +
            reader_causes +
            "application,200,200,app,b,,,,1,0,0,200,0,0,0,0,0,,,,false,0.000000000,attributed,,"
            "[],[]\n"
            "thread,200,200,app,a,11,11,reader,1,110,10,0,80,0,80,2,1,10,10,10,false,19.000000000,"
            "attributed,," +
            reader_causes +
            "thread,200,200,app,a,12,11,'=worker,1,90,80,0,0,0,0,1,0,,,,false,11.000000000,"
            "attributed,,[],[]\n"
            "thread,200,200,app,b,21,21,idler,1,0,0,200,0,0,0,0,0,,,,false,0.000000000,attributed,,"
            "[],[]\n");
  const auto table = written_by(write_threads_table, summary);
  CHECK(table.find("reader[11]  read_disk 80.00 ns (1)\n") != std::string::npos);
  CHECK(table.find("reader[11]  =worker[12] (1)\n") != std::string::npos);
}

TEST_CASE("a range cuts states and joules at its ends") {
  const Recorded file;
  file.write(two_ticks_of_threads());
  const auto summary = summarise_threads(recording::Reader{file.path}, {20, 115}, 3);
  REQUIRE(summary.threads.size() == 3);
  const auto& worker = summary.threads[0];
  CHECK(worker.running_ns == 85);
  CHECK(worker.joules.value == 7 + 3);
  const auto& reader = summary.threads[1];
  CHECK(reader.running_ns == 10);
  CHECK(reader.blocked_ns == 80);
  CHECK(reader.runnable_ns == 5);
  CHECK(reader.switches == 0);
  CHECK(reader.wakeups == 1);
  CHECK(reader.latency_max_ns == std::nullopt);
  CHECK(reader.joules.value == 1);
}

TEST_CASE("what a recording cannot say of threads is unknown") {
  const Recorded file;
  file.write({with_batch(frame_of(100, 100, 1, 1),
                         {.events = {Event::switched(0, 0, 0, State::runnable, 7),
                                     Event::switched(40, 0, 7, State::off_cpu, 0)},
                          .switches_only = true})},
             {.imported = true});
  const auto json =
      written_by(write_threads_json, summarise_threads(recording::Reader{file.path}, {}, 3));
  CHECK(json.substr(json.find('\n') + 1) ==
        R"({"type":"thread","time_ns":100,"interval_ns":100,"kind":"pid","target":"7","tid":7,)"
        R"("pid":null,"name":null,"threads":1,"running_ns":40,"runnable_ns":0,"sleeping_ns":null,)"
        R"("blocked_ns":null,"off_cpu_ns":60,"io_wait_ns":null,"switches":1,"wakeups":null,)"
        R"("latency_median_ns":null,"latency_p99_ns":null,"latency_max_ns":null,)"
        R"("latency_estimated":false,"joules":null,"power_source":null,"flags":null,)"
        R"("blocking_functions":[],"wakers":[]})"
        "\n");
}

TEST_CASE("wakings are summed by waker, in whatever order they come") {
  WakerCounts counts;
  std::map<std::size_t, std::int64_t> expected;
  for (std::size_t turn = 0; turn < 5000; ++turn) {
    const auto waker = turn / 2 * (turn / 3) % 211;
    counts.add({waker, 1});
    expected[waker] += 2;
  }
  WakerCounts twice = counts;
  twice.add(counts);
  std::vector<std::pair<const std::size_t, std::int64_t>> summed;
  for (const auto& [waker, count] : twice.sum())
    summed.emplace_back(waker, count);
  CHECK(std::ranges::equal(summed, expected));
}

TEST_CASE("percentiles are exact for few latencies, and within 0.4% for many") {
  check_property([] {
    const auto step = *rc::gen::inRange<std::int64_t>(1, 1 << 30) >> *rc::gen::inRange(0, 30);
    const auto count = *rc::gen::element<std::int64_t>(1, 100, 4096, 4097, 9000);
    const auto split = *rc::gen::element<std::int64_t>(0, 50, 4500);
    Latencies all;
    Latencies rest;
    for (auto rank = count; rank > 0; --rank)
      (rank > split ? all : rest).add(rank * step);
    all.add(rest);
    RC_ASSERT(all.worst_ns() == count * step);
    RC_ASSERT(all.exact() == (count <= 4096));
    for (const unsigned percent : {50U, 99U}) {
      const auto expected = (count * percent + 99) / 100 * step;
      RC_ASSERT(std::abs(all.percentile_ns(percent) - expected) <=
                (all.exact() ? 0 : expected / 250));
    }
  });
}

} // namespace ergon::test

#include <ergon/sensors/probe/arena_reader.hpp>

#include <ergon/sensors/probe/arena_server.hpp>
#include <ergon/tests/support/process.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>

namespace ergon::test {

namespace {

/// The recorder's side of the probe, with its arena open to the test.
struct OpenArena {
  explicit OpenArena(const CallSettings& settings = {}) : reader{arena, settings, false} {}

  /// Records a program of tests/probed, which is given `address` as the recorder's.
  CallBatch record(const std::string& name, const std::string& address) {
    Started program{{"env", "LD_PRELOAD=" + (binary_dir() / "libergon-probe.so").native(),
                     probe::address_variable + ('=' + address), binary_dir() / "tests/bin" / name}};
    REQUIRE(eventually([&] {
      reader.names().answer_questions(heard);
      return !program.out().empty();
    }));
    CHECK(program.finish().status == 0);
    return all();
  }

  CallBatch all() {
    reader.drain(heard);
    return reader.cut(INT64_MAX);
  }

  ArenaServer server;
  probe::Arena& arena = server.arena();
  ArenaReader reader;
  Heard heard;
};

constexpr std::size_t events_of_scopes = 28;

} // namespace

TEST_CASE("the probe works with the monotonic clock, where the cycle counter cannot be trusted") {
  OpenArena open;
  const auto before = open.reader.clock().now_ns();
  const auto batch = open.record("scopes_c", open.server.address());
  REQUIRE(batch.calls.size() == 1);
  const auto& events = batch.calls[0].events;
  REQUIRE(events.size() == events_of_scopes);
  CHECK(before < events.front().ts);
  CHECK(events.front().ts < events.back().ts);
  CHECK(events.back().ts < open.reader.clock().now_ns());
  CHECK(batch.probe_inside_ns + batch.probe_outside_ns > 0);
  const auto none_taken = [](const auto& taken) {
    return std::ranges::all_of(taken, [](const auto& bits) { return bits == 0; });
  };
  CHECK(none_taken(open.arena.streams_taken));
  CHECK(none_taken(open.arena.chunks_taken));
}

TEST_CASE("the events of a thread for which there is no room are counted") {
  OpenArena open;
  for (auto& bits : open.arena.streams_taken)
    bits = UINT64_MAX;
  CHECK(open.record("scopes_c", open.server.address()).calls.empty());
  CHECK(open.heard.times(Anomaly::calls_lost) == events_of_scopes);
}

TEST_CASE("scopes for whose names there is no room are kept as unknown") {
  OpenArena open;
  open.arena.text_used = sizeof open.arena.text;
  const auto batch = open.record("scopes_c", open.server.address());
  CHECK(batch.calls.at(0).events.size() == events_of_scopes);
  REQUIRE(batch.symbols.size() == 1);
  CHECK_FALSE(batch.symbols[0].named);
  CHECK(open.heard.said("[unknown]"));
}

TEST_CASE("a process without the password gets no arena, and runs unrecorded") {
  OpenArena open;
  auto address = open.server.address();
  address.back() = 'x';
  CHECK(open.record("scopes_c", address).calls.empty());
  CHECK_FALSE(open.server.attached());
}

TEST_CASE("whatever a program writes over its buffer, the calls are in order and well nested") {
  const auto word = rc::gen::apply(
      [](std::uint64_t stamp, bool exit, std::uint32_t low) {
        return stamp << probe::code_bits | (exit ? probe::exit_code : 0) | low;
      },
      rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()), rc::gen::arbitrary<bool>(),
      rc::gen::inRange(0U, 8U));
  check_property([&](bool cpu_time, std::uint8_t next, std::uint64_t key, std::uint32_t more) {
    OpenArena open{{.cpu_time = cpu_time}};
    const auto words = *rc::gen::container<std::vector<std::uint64_t>>(word);
    auto& chunk = open.arena.chunks[0];
    std::ranges::copy(words, chunk.words.begin());
    chunk.used = static_cast<std::uint32_t>(words.size()) + (more % 8 == 7 ? more : 0);
    chunk.next = next % 3;
    open.arena.names[3].key = key;
    open.arena.streams_taken[0] = 1;
    open.arena.streams[0].first = 1;
    open.arena.streams[0].life.__data.__lock = FUTEX_OWNER_DIED;

    const auto batch = open.all();
    long depth = 0;
    auto ts = batch.begin_ns;
    for (const auto& calls : batch.calls) {
      RC_ASSERT(calls.cpu_ns.size() == (cpu_time ? calls.events.size() : 0));
      for (const auto& event : calls.events) {
        depth += event.symbol != 0 ? 1 : -1;
        RC_ASSERT(depth >= 0);
        RC_ASSERT(event.symbol <= batch.symbols.size());
        RC_ASSERT(event.ts >= ts);
        ts = event.ts;
      }
    }
    RC_ASSERT(depth == 0);
    RC_ASSERT(ts < open.reader.clock().now_ns() + 20'000'000'000);
  });
}

TEST_CASE("an event that a stopped recorder finds late keeps its time") {
  const StampClock clock{false};
  for (const std::int64_t seconds : {-7200, -1, 0, 1}) {
    const auto ns = seconds * 1'000'000'000;
    const auto stamp = clock.stamp() + static_cast<std::uint64_t>(ns);
    CHECK(clock.ns_of_event(stamp << probe::code_bits | probe::exit_code) == clock.now_ns() + ns);
  }
}

TEST_CASE("a pattern is tried on a name with and without its parameters and template arguments") {
  const auto is_root = [](const std::string& pattern, const std::string& name) {
    return CallFilter{{.roots = {pattern}}}.judge(name) == probe::Verdict::root;
  };
  const std::string method = "shapes::Square<long>::area(long) const";
  for (const auto* pattern : {method.c_str(), "shapes::Square<long>::area", "shapes::Square::area",
                              "*::area", "shapes::*"})
    CHECK(is_root(pattern, method));
  CHECK_FALSE(is_root("area", method));
  CHECK(is_root("solve", "std::pair<int, int> solve<int>(void (*)(int))"));
  CHECK(is_root("solve", "(anonymous namespace)::solve[abi:cxx11](int)"));
  CHECK(is_root("Grid::operator[]", "Grid<int>::operator[](unsigned long)"));
  CHECK(is_root("Grid::operator()", "Grid<int>::operator()(int) const"));
  CHECK(is_root("a [scope)", "a [scope)"));
}

} // namespace ergon::test

#include <ergon/tests/recording/exports/exported.hpp>

#include <ergon/bus/text.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Exports a recording, and imports the result.
struct Reimported : Recorded {
  Reimported(const Recorded& original, const std::string& format, const Words& choice = {}) {
    output_of({"import", folder.write("export", export_of(original, format, choice)), "-o", path});
  }
};

/// Names are left out of these, since bytes that are not text come back as their escapes.
constexpr auto each_call =
    "SELECT ts - (SELECT min(ts) FROM calls), dur, pid, tid, depth FROM calls ORDER BY 3, 4, 1, 5";
constexpr auto running_times =
    "SELECT tid, sum(dur) FROM thread_state WHERE state = 'Running' AND dur > 0 GROUP BY 1";
constexpr auto each_wait =
    "SELECT tid, dur, replace(state, 'Off', 'S'), io_wait, waker_tid FROM thread_state "
    "WHERE dur > 0 AND state != 'Running' ORDER BY tid, ts";

Words sorted_lines(std::string_view text) {
  Words lines;
  while (!text.empty())
    lines.emplace_back(take_until(text, '\n'));
  std::ranges::sort(lines);
  return lines;
}

void check_round_trips(const Recorded& original, const std::vector<Words>& profiles) {
  const Reimported trace{original, "trace-event"};
  CHECK(trace.csv(each_call) == original.csv(each_call));
  // An export does not say where events were lost.
  if (original.csv(
          "SELECT count(*) AS n FROM stats WHERE name = 'sched_events_lost' AND value > 0") ==
      "n\n0\n") {
    CHECK(trace.csv(running_times) == original.csv(running_times));
    CHECK(trace.csv(each_wait) == original.csv(each_wait));
  }
  for (const auto& choice : profiles) {
    const auto stacks = sorted_lines(export_of(original, "folded", choice));
    CHECK(!stacks.empty());
    CHECK(sorted_lines(export_of(trace, "folded", choice)) == stacks);
    CHECK(sorted_lines(export_of(Reimported{original, "folded", choice}, "folded")) == stacks);
  }
}

const Words by_samples{"--source", "samples"};
const Words by_sampled_time{"--source", "samples", "--weight", "time"};
const Words by_calls{"--weight", "calls"};

} // namespace

TEST_CASE("trace-event and folded exports import again to the same figures") {
  check_round_trips(EveryKind{}, {by_calls, {"--clock", "cpu"}, by_samples, by_sampled_time});
}

TEST_CASE("so do the exports of stacks that came with counts") {
  const Recorded recorded;
  output_of({"import", recorded.folder.write("stacks", "a;b 30\na 1\n"), "-o", recorded.path});
  check_round_trips(recorded, {by_samples});
}

TEST_CASE("so do the exports of a real program's calls") {
  const Recorded recorded;
  output_of({"record", "-o", recorded.path, "--calls", "--", binary_dir() / "tests/bin/probed",
             "threads", "2"});
  check_round_trips(recorded, {by_calls});
}

TEST_CASE("so do the exports of a real program's samples and thread states") {
  if (!as_root_or_skip("recording thread states"))
    return;
  const Recorded recorded;
  output_of({"record", "-o", recorded.path, "--samples", "--threads", "--", workload_program(),
             "threads", "2", "50", "naps", "20"});
  check_round_trips(recorded, {by_samples, by_sampled_time});
}

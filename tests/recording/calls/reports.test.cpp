#include <ergon/tests/recording/calls/stored.hpp>

#include <fmt/ranges.h>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Returns some fields of each line of a report, with spaces between fields and commas between
/// lines.
std::string listed(const Recorded& recorded, const Words& options, const Words& keys = {"name"}) {
  Words lines;
  for (const auto& line :
       json_lines(output_of(Words{"report", recorded.path, "--format", "json"} + options))) {
    Words fields;
    for (const auto& key : keys)
      fields.push_back(line.at(key).is_string() ? line[key].get<std::string>() : line[key].dump());
    lines.push_back(fmt::to_string(fmt::join(fields, " ")));
  }
  return fmt::to_string(fmt::join(lines, ", "));
}

} // namespace

TEST_CASE("the flat report sorts by any column, and filters by name, thread and time") {
  const Stored stored{usual_story().frames()};
  for (const auto& [options, expected] : std::vector<std::pair<Words, std::string>>{
           {{"--flat"}, "wait, leaf(int), work, worker, main"},
           {{"--sort", "total"}, "main, wait, leaf(int), worker, work"},
           {{"--sort", "calls"}, "leaf(int), work, main, wait, worker"},
           {{"--sort", "self_joules", "--top", "1"}, "leaf(int)"},
           {{"--sort", "total_joules"}, "main, leaf(int), worker, work, wait"},
           {{"--sort", "name"}, "leaf(int), main, wait, work, worker"},
           {{"--filter", "WORK"}, "work, worker"},
           {{"--filter", "w", "--exclude", "er"}, "wait, work"},
           {{"--min-percent", "60"}, "main"},
           {{"--thread", "11"}, "worker, leaf(int)"},
           {{"--thread", "thread11"}, "worker, leaf(int)"},
           {{"--clock", "cpu", "--sort", "self"}, "leaf(int), work, worker, main, wait"},
           {{"--flat", "--from", "1.5s", "--to", "@1800000000"}, "leaf(int), main"}}) {
    INFO(fmt::to_string(fmt::join(options, " ")));
    CHECK(listed(stored, options) == expected);
  }
  CHECK(listed(stored, {"--filter", "leaf"},
               {"calls", "samples", "self_ns", "self_percent", "self_joules", "power_source"}) ==
        "3 null 600000000 25.0 4.5 attributed");
}

TEST_CASE("the tree report nests paths, and the callers report has both directions") {
  const Stored stored{usual_story().frames()};
  CHECK(listed(stored, {"--tree"}, {"depth", "name"}) ==
        "1 main, 2 wait, 2 work, 3 work, 4 leaf(int), 2 leaf(int), 1 worker, 2 leaf(int)");
  CHECK(listed(stored, {"--tree", "--depth", "1"}) == "main, worker");
  CHECK(listed(stored, {"--tree", "--filter", "wait"}) == "main, wait");
  CHECK(listed(stored, {"--tree", "--exclude", "work"}) == "main, wait, leaf(int)");
  CHECK(listed(stored, {"--callers", "leaf"}, {"type", "name", "total_ns"}) ==
        "function leaf(int) 600000000, caller main 300000000, caller worker 200000000, "
        "caller work 100000000");
  CHECK(listed(stored, {"--callers", "worker"}, {"type", "name"}) ==
        "function worker, caller null, callee leaf(int)");
  CHECK(stored.csv("SELECT c.name, c.total_joules AS j FROM call_tree c JOIN call_tree p "
                   "ON c.parent = p.id WHERE p.name = 'worker'") == "name,j\nleaf(int),1\n");
  const auto table = output_of({"report", stored.path, "--tree", "--depth", "2"});
  CHECK(contains(table, "Call tree: 8 calls in 2.000 s; 2.400 s of wall time; 10.00 J"));
  CHECK(contains(table, "1 more is left out; see `--depth 0`."));
}

TEST_CASE("a diff puts the greatest changes first, with functions that only one side has") {
  const Stored before{usual_story().frames()};
  CallStory story{{{1, Mark::estimated}}};
  story.steps(10, {{0, "main"}, {2, "fresh"}, {9, ""}, {9, ""}});
  const Stored after{story.frames()};
  CHECK(listed(before, {"--diff", after.path}, {"name", "change_self_ns", "other_self_joules"}) ==
        "wait -800000000 null, fresh 700000000 null, leaf(int) -600000000 null, "
        "work -400000000 null, worker -400000000 null, main 0 null");
  CHECK(listed(before, {"--diff", after.path, "--tree", "--depth", "1"},
               {"name", "change_total_ns"}) == "main -900000000, worker -600000000");
  CHECK(contains(output_of({"report", before.path, "--diff", after.path}), "+700.0 ms     new"));
}

TEST_CASE("a function's name stays text in every format of a report") {
  const EveryKind recorded;
  for (const auto* view : {"--flat", "--tree"}) {
    const auto table = output_of({"report", recorded.path, view});
    CHECK(!contains(table, "\x1b"));
    CHECK(!contains(table, "\nd;e"));
    CHECK(contains(output_of({"report", recorded.path, view, "--format", "csv"}), ",\"'=a\"\"b"));
    CHECK(contains(listed(recorded, {view, "--source", "samples"}), "=a\"b\\c\nd;e,f"));
  }
}

TEST_CASE("a report that cannot be given says why") {
  auto story = usual_story();
  story.scheduled = false;
  const Stored stored{story.frames()};
  const Recorded ticks_only;
  ticks_only.write({frame_of(second_ns, second_ns, 1, 2)});
  CallStory sampling{{{}}};
  sampling.sample(10, 1, {"main"});
  const Stored sampled{sampling.frames()};
  for (const auto& [options, status, cause] : std::vector<std::tuple<Words, int, std::string>>{
           {{"--flat", "--tree"}, 2, "choose one"},
           {{"--flat", "--threads"}, 2, "choose one"},
           {{"--flat", "--depth", "2"}, 2, "add --tree"},
           {{"--sort", "slef"}, 2, "self"},
           {{"--flat", "--top", "-1"}, 2, "whole number"},
           {{"--callers", "mian"}, 2, "main"},
           {{"--callers", "wor"}, 2, "part of 2 functions"},
           {{"--thread", "99"}, 2, "no such thread"},
           {{"--flat", "--from", "9s"}, 2, "outside the recording"},
           {{"--clock", "cpu"}, 1, "no CPU time"},
           {{"--source", "samples"}, 1, "no samples"},
           {{"--diff", ticks_only.path}, 1, "no calls or samples"},
           {{"--diff", sampled.path}, 1, "cannot be compared"}}) {
    const auto outcome = run(ergon_with(Words{"report", stored.path} + options));
    INFO(fmt::to_string(fmt::join(options, " ")), ": ", outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, cause));
    CHECK(outcome.out.empty());
  }
}

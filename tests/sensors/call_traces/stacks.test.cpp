#include <ergon/sensors/call_traces/perf_stacks.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/tests/sensors/call_traces/imported.hpp>

#include <algorithm>

namespace ergon::test {

namespace {

/// What stackcollapse-perf.pl does to a name, and to the marks of `--all`.
std::string collapsed_name(const Symbol& symbol, bool java) {
  auto name = symbol.name;
  if (const auto open = name.find('('); !name.starts_with("(anonymous namespace)"))
    name = name.substr(0, open);
  std::ranges::replace(name, ';', ':');
  std::erase_if(name, [](char c) { return c == '"' || c == '\''; });
  if (java && name.starts_with('L') && name.find('/') != std::string::npos)
    name.erase(0, 1);
  return name + (symbol.origin == Symbol::Origin::kernel ? "_[k]"
                 : symbol.origin == Symbol::Origin::jit  ? "_[j]"
                                                         : "");
}

} // namespace

TEST_CASE("folded stacks: equal paths add up, whatever the line ends and encoding") {
  using namespace std::string_literals;
  for (const auto& text : {"a;b c 1\na;b c;d 4\na;b 5\na;b c 2\n"s,
                           "# from a tool\r\na;b c  3\r\n\r\na;b c;d\t4\r\na;b 5"s,
                           "\xef\xbb\xbf"
                           "a;b 5\na;b c;d_[k] 4\na;b c 3.0\na;z 0\n"s}) {
    const auto trace = imported(text);
    CHECK(trace.kind == "folded");
    CHECK(trace.folded() == "a;b 5\na;b c 3\na;b c;d 4\n");
    CHECK(trace.anomalies() == "");
  }
  CHECK(imported("\xfe\xff\0a\0;\0\xe9\0 \0"
                 "2"s)
            .folded() == "a;é 2\n");
  CHECK(imported("[unknown];a 1\n 2\n").folded() == "[unknown] 2\n[unknown];a 1\n");
}

TEST_CASE("folded stacks: a bad line is counted, and prose and tables are refused") {
  const auto trace = imported("a;b 1\nWarning: lost 3 chunks\na;c -2\n");
  CHECK(trace.folded() == "a;b 1\n");
  CHECK(trace.anomalies() == "call_records_skipped 2");
  CHECK(trace.heard.said("line 2 is the first"));
  for (const auto* text : {"Chapter 1\nIt was dark.\nIt rained.\n", "1 2\n3 4\n"})
    CHECK_THROWS_WITH_AS(imported(text), doctest::Contains("holds no event"), Error);
}

TEST_CASE("folded stacks: two counts on every line get a notice") {
  CHECK(imported("a;b 1 2\na;c 3 4\n").heard.said("two numbers"));
  CHECK(!imported("a;worker 1 2\na;c 4\n").heard.said("two numbers"));
}

TEST_CASE("perf stacks: every form of a head and a frame gives the same sample") {
  const std::string stack = "\n\t ffffffff8100 read+0x1f ([kernel.kallsyms])\n"
                            "\t 4005b1 f(int (*)()) (/my (old) bin (deleted))\n\n";
  for (const auto& text : std::vector<std::string>{
           "Web Content 7 [001]  5.000250:   1000 cpu-clock:pppH: " + stack,
           "Web Content 6/7  5.000250: cycles:" + stack, "Web Content     7  5.000250: " + stack,
           "# event : cycles\n#\nWeb Content     7 cpu_core/cycles/P: " + stack,
           "Web Content     7 " + stack, "Web Content     7 K      5.000250: cycles:" + stack,
           ("Web Content     7 [001]          1 cycles:\nffffffff8100 read ([kernel.kallsyms])\n"
            "4005b1 f(int (*)()) (/my (old) bin (deleted))\n"),
           ("Web Content     7  5.000250: cycles:\n\t ffffffff8100 read ([kernel.kallsyms])\n"
            "  read_write.c:12\n\t 4005b1 f(int (*)()) (/my (old) bin (deleted))\n")}) {
    INFO(text);
    const auto trace = imported(text);
    CHECK(trace.kind == "perf script");
    REQUIRE(trace.samples.size() == 1);
    CHECK(trace.samples[0].count == 1);
    CHECK(trace.threads.at({trace.samples[0].pid, 7}) == "Web Content");
    CHECK(trace.frames_of(trace.samples[0]) ==
          std::vector<Symbol>{{"f(int (*)())", "/my (old) bin (deleted)"},
                              {"read", "[kernel.kallsyms]", Symbol::Origin::kernel}});
    CHECK(trace.anomalies() == "");
  }
}

TEST_CASE("perf stacks: instructions and registers after a frame are no part of its name") {
  const std::string head = "         app     7  5.000250: 1 cycles:      4005b1 f+0x2 (/bin/app)";
  CHECK(imported(head + " insn: 74 78\n" + head + " ilen: 2 insn: 74 78\n" + head +
                 " ABI:2    AX:0x1\n")
            .folded() == "f 3\n");
}

TEST_CASE("perf stacks: a sample without a stack or a name is kept, and says so") {
  const auto trace =
      imported("             app  7  5.000001:  250 cpu-clock:   401000 add+0x4 (/app)\n"
               "             app  7  5.000002:  250 cpu-clock:   7f00 [unknown] (/lib/c.so)\n"
               "             app  7  5.000003:  250 cpu-clock: \n\n"
               "             app  7  5.000004: PERF_RECORD_LOST lost 9\n");
  CHECK(trace.folded() == "[c.so] 1\n[unknown] 1\nadd 1\n");
  CHECK(trace.samples.at(0).ts == 5'000'001'000);
  CHECK(trace.samples.at(0).weight_ns == 250);
  CHECK(trace.anomalies() == "samples_lost 9, stacks_incomplete 1, frames_unnamed 1");
}

TEST_CASE("perf stacks: one event's samples are kept, beside the scheduler's events") {
  const std::string switched = "app     7 [000] 1.000000: sched:sched_switch: app:7 [120] S ==> "
                               "db:9 [120]\n\tffff schedule ([kernel.kallsyms])\n\n";
  CHECK(imported(switched).folded() == "schedule 1\n");
  const auto trace =
      imported(switched + "app     7 [000] 2.000000: 30 cpu_core/cycles/: \n\t10 f (/app)\n\n"
                          "app     7 [000] 3.000000: 99 instructions: \n\t10 f (/app)\n\n"
                          "app     7 [001] 4.000000: 12 cpu_atom/cycles/: \n\t10 f (/app)\n\n");
  CHECK(trace.sched_events == 1);
  CHECK(trace.folded() == "f 42\n");
  CHECK(trace.anomalies() == "call_records_ignored 2");
  CHECK(trace.heard.said("the numbers of samples are cycles"));
}

TEST_CASE("perf stacks: real files give their published folded stacks") {
  const auto folder = shared_data("calls/flamegraph");
  if (!folder)
    return;
  for (const auto& file : std::filesystem::directory_iterator{*folder}) {
    if (file.path().extension() != ".txt")
      continue;
    INFO(file.path().string());
    Imported trace{file.path()};
    // The published results lack a last sample that no empty line follows.
    if (!content_of(file.path()).ends_with("\n\n"))
      trace.samples.pop_back();
    std::map<std::string, std::uint64_t> ours;
    for (const auto& sample : trace.samples) {
      std::string path;
      const bool java = trace.threads.at({sample.pid, sample.tid}) == "java";
      for (const auto& frame : trace.frames_of(sample))
        path += ";" + collapsed_name(frame, java);
      ours[path] += std::max(sample.count, static_cast<std::uint64_t>(sample.weight_ns));
    }
    const auto text =
        content_of(*folder / "published" / (file.path().stem().string() + "-collapsed-all.txt"));
    for (std::string_view rest = text; !rest.empty();) {
      auto line = take_until(rest, '\n');
      line.remove_prefix(line.find(';')); // the thread's name at that time
      std::string path{line.substr(0, line.rfind(' '))};
      const auto count = parse_number<std::uint64_t>(line.substr(path.size())).value();
      // Where perf printed no name at all, they have a blank.
      if (path.ends_with("; "))
        path.replace(path.size() - 1, 1, "[libc-2.15.so]");
      ours[path] -= count;
    }
    for (const auto& entry : ours)
      if (entry.second != 0)
        FAIL_CHECK(entry.first);
    CHECK_FALSE(ours.empty());
  }
}

TEST_CASE("perf stacks: other real files give all their samples") {
  const auto folder = shared_data("calls/speedscope");
  if (!folder)
    return;
  for (const auto& file : std::filesystem::directory_iterator{*folder / "linux-perf"}) {
    INFO(file.path().string());
    const auto text = content_of(file.path());
    std::size_t heads = 0;
    for (auto at = text.find("-clock:"); at != std::string::npos; at = text.find("-clock:", at + 1))
      ++heads;
    CHECK(Imported{file.path()}.samples.size() == heads);
  }
  for (const auto* name : {"", "-crlf", "-utf16-be", "-utf16-le", "-with-invalids"})
    CHECK(Imported{*folder / fmt::format("stackcollapse/simple{}.txt", name)}.folded() ==
          "a;b 5\na;b;c 5\na;b;d 4\n");
  for (const auto* name : {"alternating.txt", "recursion.txt", "tall.txt"})
    CHECK(Imported{*folder / "stackcollapse" / name}.anomalies() == "");
}

} // namespace ergon::test

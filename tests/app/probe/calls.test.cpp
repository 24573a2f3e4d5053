#include <ergon/tests/app/probe/probed.hpp>

#include <sstream>

namespace ergon::test {

TEST_CASE("exact calls have demangled names, inlined or not, from either compiler and any user") {
  for (const auto& [program, user] : {std::pair{"probed", User::current},
                                      {"probed", User::ordinary},
                                      {"probed_clang", User::current},
                                      {"probed_plain", User::current}}) {
    const Probed probed;
    probed.record({probed.program(program), "names"}, {}, 0, user);
    CHECK(probed.paths() == Paths{{"main", 1},
                                  {"main;run_names", 1},
                                  {"main;run_names;shapes::Square<long>::area(long) const", 1},
                                  {"main;run_names;a scope", 1},
                                  {"main;run_names;a scope;shapes::inlined()", 2},
                                  {"main;run_names;a scope;shapes::inlined();leaf", 2}});
    CHECK(probed.stat("call*") == 0);
  }
}

TEST_CASE("recursion is counted exactly, its time once, and less the probe's cost") {
  const Probed probed;
  CHECK(probed.record({probed.program(), "fib", "22"}).out.starts_with("17711\n"));
  CHECK(probed.of("fib", "calls") == fib_calls(22));
  CHECK(probed.number("SELECT max(depth) FROM calls WHERE name = 'fib'") == 2 + 22);
  const auto outermost = probed.number("SELECT dur FROM calls WHERE name = 'fib' AND depth = 3");
  CHECK(probed.of("fib", "total_ns") < outermost);
  CHECK(probed.number("SELECT sum(self_percent) FROM flat_profile") ==
        doctest::Approx(100).epsilon(0.001));
  CHECK(contains(run(ergon_with({"report", probed.file(), "--flat"})).out, "subtracted"));
}

TEST_CASE("calls take the wall time that the program sees, and with --cpu-time its CPU time") {
  for (const auto& options : {Words{}, Words{"--cpu-time"}}) {
    const Probed probed;
    std::istringstream seen{probed.record({probed.program(), "times"}, options).out};
    for (const std::string function : {"spin", "doze"}) {
      double ns = 0;
      seen >> ns;
      const auto recorded = probed.number("SELECT dur FROM calls WHERE name = '" + function + "'");
      CHECK(recorded > 0.99 * 60e6);
      CHECK(recorded < 1.01 * ns);
    }
    if (options.empty())
      continue;
    CHECK(probed.of("spin", "self_cpu_ns") == doctest::Approx(60e6).epsilon(0.1));
    CHECK(probed.of("doze", "self_cpu_ns") < 6e6);
    CHECK(probed.of("spin", "self_joules") > 5 * probed.of("doze", "self_joules"));
  }
}

TEST_CASE("each of many short threads keeps its own calls") {
  const Probed probed;
  probed.record({probed.program(), "threads", "10"});
  CHECK(probed.of("fib", "calls") == 80 * fib_calls(15));
  CHECK(probed.number("SELECT count(DISTINCT tid) FROM calls WHERE name = 'worker'") == 80);
  CHECK(probed.unclosed() == 0);
}

TEST_CASE("roots, filters and a depth choose the calls that are recorded") {
  const Probed probed;
  const auto paths_with = [&](const Words& options) {
    probed.record({probed.program(), "roots"}, options);
    return probed.paths();
  };
  Paths beneath{{"chosen", 1}, {"chosen;middle", 1}, {"chosen;middle;leaf", 1}};
  CHECK(paths_with({"--root", "chosen"}) == beneath);
  beneath.insert({{"helper", 1}, {"helper;leaf", 1}});
  CHECK(paths_with({"--root", "chosen", "--spawned"}) == beneath);
  CHECK(paths_with({"--root", "cho*", "--skip", "middle"}) ==
        Paths{{"chosen", 1}, {"chosen;leaf", 1}});
  CHECK(paths_with({"--only", "leaf", "--only", "middle"}) ==
        Paths{{"leaf", 3}, {"middle", 2}, {"middle;leaf", 2}});
  CHECK(paths_with({"--depth", "2"}) ==
        Paths{{"main", 1}, {"main;run_roots", 1}, {"helper", 3}, {"helper;leaf", 3}});
  CHECK(contains(probed.record({probed.program(), "roots"}, {"--root", "chose"}).err,
                 "'chose' matches no function"));
}

TEST_CASE("scopes need no instrumentation and no linking, and work under AddressSanitizer") {
  for (const auto* program : {"scopes_c", "scopes_asan"}) {
    const Probed probed;
    CHECK(run({probed.program(program)}).out == "4\n");
    CHECK(probed.record({probed.program(program)}).out == "4\n");
    Paths expected;
    for (const std::string round : {"round 0", "round 1"})
      expected.insert({{round, 1}, {round + ";step", 4}, {round + ";step;odd", 2}});
    CHECK(probed.paths() == expected);
  }
}

TEST_CASE("a program that gives no calls runs, and Ergon says why") {
  const Probed probed;
  const auto outcome = probed.record({probed.program("scopes_static")});
  CHECK(outcome.out == "4\n");
  CHECK(contains(outcome.err, "linked statically"));
  CHECK(contains(probed.record({"true"}).err, "-finstrument-functions"));
}

TEST_CASE("options for exact calls that cannot work are refused before the command starts") {
  const Probed probed;
  const auto refusal = [&](const Words& options, int status) {
    const auto outcome = probed.record({"echo", "started"}, options, status);
    CHECK(outcome.out == "");
    CHECK_FALSE(std::filesystem::exists(probed.file()));
    return outcome.err;
  };
  CHECK(contains(refusal({"--depth", "0"}, 2), "at least 1"));
  CHECK(contains(refusal({"--depth", "many"}, 2), "whole number"));
  CHECK(contains(refusal({"--spawned"}, 2), "root"));
  CHECK(contains(refusal({"--skip", ""}, 2), "empty"));
  CHECK(contains(refusal({"--samples"}, 2), "samples"));
  CHECK(contains(refusal({"--probe", "/no/such.so"}, 1), "/no/such.so"));
  CHECK(contains(refusal({"--probe", probed.program("libfirst.so")}, 1), "not the call probe"));
  const auto record = ergon_with({"record", "-o", probed.file()});
  CHECK(contains(run(record + Words{"--calls", "init"}).err, "needs a command"));
  CHECK(contains(run(record + Words{"--root", "main", "--", "true"}).err, "needs --calls"));
}

} // namespace ergon::test

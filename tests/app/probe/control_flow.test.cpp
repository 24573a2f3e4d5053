#include <ergon/tests/app/probe/probed.hpp>

#include <csignal>
#include <sstream>

namespace ergon::test {

TEST_CASE("calls that an exception or a longjmp leaves are closed before the next one") {
  const Probed probed;
  for (const std::string program : {"probed", "probed_clang", "probed_plain"}) {
    for (const std::string way : {"throw", "longjmp"}) {
      INFO(program, " ", way);
      probed.record({probed.program(program), way});
      const auto job = "main;run_" + way;
      CHECK(probed.paths() == Paths{{"main", 1},
                                    {job, 1},
                                    {job + ";escapes", 3},
                                    {job + ";escapes;escapes", 3},
                                    {job + ";escapes;escapes;escapes", 3},
                                    {job + ";leaf", 1},
                                    {job + ";roomy", 1}});
      if (way == "longjmp")
        CHECK(probed.stat("calls_repaired") == 9);
    }
  }
}

TEST_CASE("signal handlers' calls are all kept, on any stack, and also if they jump out") {
  const Probed probed;
  for (const std::string way : {"plain", "stack", "jump"}) {
    INFO(way);
    std::istringstream counted{probed.record({probed.program(), "signals", way}).out};
    double handled = 0;
    double leaves = 0;
    counted >> handled >> leaves;
    CHECK(probed.of("in_handler", "calls") == handled);
    if (way == "jump") {
      CHECK(std::abs(probed.of("leaf", "calls") - leaves) <= handled);
      CHECK(probed.unclosed() == 0);
    } else {
      CHECK(probed.paths()["main;run_signals;middle;leaf"] == leaves);
      CHECK(probed.stat("call*") == 0);
    }
  }
}

TEST_CASE("a forked child's calls are its own, and those open at the fork count once") {
  const Probed probed;
  probed.record({probed.program(), "fork"});
  CHECK(probed.paths() == Paths{{"main", 1},
                                {"main;run_fork", 1},
                                {"main;run_fork;forks", 2},
                                {"main;run_fork;leaf", 1},
                                {"in_child", 2},
                                {"in_child;leaf", 2}});
  CHECK(probed.number("SELECT count(DISTINCT pid) FROM calls") == 3);
  CHECK(probed.stat("call*") == 0);
}

TEST_CASE("an exec from any thread closes the open calls, and the new program is recorded") {
  const Probed probed;
  for (const auto* way : {"exec", "exec-in-thread"}) {
    CHECK(probed.record({probed.program(), way}).out.starts_with("1\n"));
    auto paths = probed.paths();
    CHECK(paths["main"] == 2);
    CHECK(paths["main;run_fib;fib"] == 1);
    CHECK(probed.stat("calls_repaired") == 3);
    CHECK(probed.unclosed() == 0);
  }
}

TEST_CASE("all the programs that a script starts at once are recorded") {
  const Probed probed;
  probed.record({"sh", "-c", "for n in $(seq 40); do $0 fib 10 & done; wait", probed.program()});
  CHECK(probed.of("fib", "calls") == 40 * fib_calls(10));
  CHECK(probed.stat("call*") == 0);
}

TEST_CASE("libraries that share an address in turn, and are deleted, keep their own names") {
  const Probed probed;
  probed.record({probed.program(), "libraries", probed.program("libfirst.so"),
                 probed.program("libsecond.so")});
  CHECK(probed.paths() == Paths{{"main", 1},
                                {"main;run_libraries", 1},
                                {"main;run_libraries;plugin", 2},
                                {"main;run_libraries;plugin;in_first", 1},
                                {"main;run_libraries;plugin;in_second", 1}});
  CHECK(probed.value("SELECT module FROM calls WHERE name = 'in_second'").ends_with("second.so"));
}

TEST_CASE("exit, _exit, a crash and SIGKILL close the open calls and keep the status") {
  const Probed probed;
  for (const auto& [way, status] :
       {std::pair{"exit", 3}, {"_exit", 3}, {"11", 128 + SIGSEGV}, {"9", 128 + SIGKILL}}) {
    probed.record({"prlimit", "--core=0", probed.program(), "end", way}, {}, status);
    CHECK(probed.paths()["main;run_end;ends;spin"] == 1);
    CHECK(probed.number("SELECT min(dur) FROM calls WHERE depth <= 3") > 0.99 * 20e6);
    CHECK(probed.stat("calls_repaired") == 3);
  }
}

TEST_CASE("a program that switches stacks runs as usual, and each of its calls is counted") {
  const Probed probed;
  probed.record({probed.program(), "coroutine"});
  CHECK(probed.paths()["main;run_coroutine;resume"] == 5);
  CHECK(probed.of("leaf", "calls") == 5);
  CHECK(probed.unclosed() == 0);
}

} // namespace ergon::test

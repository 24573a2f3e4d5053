#include <ergon/tests/app/samples/sampled.hpp>

#include <csignal>
#include <fmt/format.h>

using namespace ergon;
using namespace ergon::test;

TEST_CASE(
    "sampled shares are within 3 points, with and without frame pointers, and joules add up") {
  for (const auto& [program, user] :
       {std::pair{"./sampled", User::ordinary}, std::pair{"./sampled_fp", User::current}}) {
    if (!may_sample(user))
      continue;
    const Bench bench;
    const auto sampled = bench.record({"-i", "100ms", "--", program, "shares", "800"}, user);
    INFO(program, "\n", sampled.stacks());
    const auto all = sampled.count("*");
    CHECK(all == near(800, 0.15));
    const auto joules = sampled.number("SELECT sum(joules) FROM ticks WHERE kind = 'command'");
    CHECK(joules > 0);
    CHECK(sampled.number("SELECT sum(self_joules) FROM flat_profile") == near(joules, 1e-6));
    for (const int percent : {50, 30, 20}) {
      const auto name = fmt::format("void known::share<{}>()", percent);
      const auto samples = sampled.count("_start;*;main;known::shares(double);" + name + "*");
      CHECK(std::abs(100 * samples / all - percent) <= 3);
      const auto spent =
          sampled.number("SELECT total_joules FROM flat_profile WHERE name = '" + name + "'");
      CHECK(std::abs(100 * spent / joules - percent) <= 3);
    }
  }
}

TEST_CASE("stacks pass through signal handlers, the vdso, realigned frames and forks") {
  as_each_user([](User user) {
    const Bench bench;
    const auto sampled = bench.record(
        {"--", "./sampled", "signal", "60", "clock", "60", "realigned", "60", "child", "60"}, user);
    INFO(sampled.stacks());
    CHECK(sampled.count("_start;*;main;interrupted;*;on_alarm;spin") >= 40);
    CHECK(sampled.count("_start;*;main;realigned;spin") >= 40);
    CHECK(sampled.count("_start;*;main;in_child;spin") >= 40);
    CHECK(sampled.number("SELECT count(*) FROM samples WHERE module = '[vdso]' AND stack GLOB "
                         "'_start;*;main;read_clock;*'") > 0);
    CHECK(sampled.count("?unknown?;*spin") == 0);
  });
}

TEST_CASE("exceptions, longjmp and an exec leave no frame behind") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto sampled =
      bench.record({"--", "./sampled", "throw", "40", "jump", "40", "exec", "./sampled_fp"});
  INFO(sampled.stacks());
  for (const std::string path :
       {"catcher;thrower", "catcher", "lander;jumper", "lander", "realigned"})
    CHECK(sampled.count("_start;*;main;" + path + ";spin") == near(40, 0.3));
  CHECK(sampled.number("SELECT count(*) FROM samples WHERE module GLOB '*/sampled_fp'") ==
        near(40, 0.3));
}

TEST_CASE("a program that crashes or calls _exit keeps its status and its last samples") {
  if (!may_sample())
    return;
  for (const auto& [step, function, status] :
       {std::tuple{"exit", "leave_at_once", 3}, std::tuple{"crash", "crash", 128 + SIGSEGV}}) {
    const Bench bench;
    const Sampled sampled{bench.path("run.ergon"),
                          run(bench.recorder({"--", "./sampled", step, "40"})), status};
    CHECK(sampled.count(fmt::format("_start;*;main;{};spin", function)) == near(40, 0.3));
  }
}

TEST_CASE("a stripped Go program has its names, and the caller of a leaf without a frame") {
  const auto* go = "/usr/lib/go-1.19/bin/go";
  if (!std::filesystem::exists(go))
    return skip("there is no Go compiler");
  if (!may_sample())
    return;
  const Bench bench;
  const auto built =
      run({"env", "GOCACHE=" + bench.path("cache"), "CGO_ENABLED=0", go, "build", "-ldflags=-s -w",
           "-o", bench.path("known"), source_dir() / "tests/sampled/known.go"});
  INFO(built.err);
  REQUIRE(built.status == 0);
  const auto sampled = bench.record({"--", "./known"});
  INFO(sampled.stacks());
  CHECK(sampled.count("*;main.leaf") >= 10);
#ifdef __x86_64__
  CHECK(sampled.count("runtime.goexit;runtime.main;main.main;main.middle;main.leaf") ==
        sampled.count("*;main.leaf"));
#endif
}

TEST_CASE("a deep stack is whole, and one beyond the copy begins with an unknown frame") {
  if (!may_sample())
    return;
  const Bench bench;
  std::string deep = "_start;*;main;*";
  for (int depth = 0; depth < 900; ++depth)
    deep += "descend;";
  const auto whole = bench.record({"--", "./sampled", "depth", "900", "large", "60"});
  CHECK(whole.count(deep + "spin") >= 40);
  CHECK(whole.count(deep + "descend;spin") == 0);
  // A recursive function's total counts each sample once.
  CHECK(whole.number("SELECT total_ns FROM flat_profile WHERE name = 'descend'") ==
        whole.number("SELECT sum(weight_ns) FROM samples WHERE stack GLOB '*descend*'"));
  CHECK(whole.count("[[]unknown];large_frame;spin") >= 40);
  CHECK(whole.stat("stacks_incomplete") == whole.count("[[]unknown]*"));
  const auto cut = bench.record({"--stack-kib", "1", "--", "./sampled", "depth", "900"});
  CHECK(cut.count("[[]unknown];descend;*;spin") >= 40);
}

TEST_CASE("kernel frames follow the user's for root, and an ordinary user is told of the lack") {
  if (!as_root_or_skip("kernel frames") || !may_sample(User::ordinary))
    return;
  const Bench bench;
  const Words command{"--", "./sampled", "zeros", "80"};
  const auto kernel = "SELECT count(*) FROM samples WHERE module = '[kernel]'";
  const auto root = bench.record(command);
  INFO(root.stacks());
  CHECK(root.number(kernel) >= 50);
  if (!content_of("/proc/kallsyms").starts_with("0000000000000000 T"))
    CHECK(root.count("_start;*;main;read_zeros;*read;*;vfs_read*") >= 50);
  const auto user = bench.record(command, User::ordinary);
  CHECK((user.number(kernel) == 0) == contains(user.said(), "the kernel is not sampled"));
}

TEST_CASE("the frequency sets how many samples there are, and what each stands for") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto sampled = bench.record({"-F", "250", "--", "./sampled", "spin", "200"});
  CHECK(sampled.count("*") == near(50, 0.25));
  CHECK(sampled.number("SELECT DISTINCT weight_ns FROM samples") == 4'000'000);
}

TEST_CASE("Debian's Python, which has no frame pointers, unwinds to its entry point") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto sampled = bench.record(
      {"--", "/usr/bin/python3", "-c", "import json; [json.dumps([i] * 9) for i in range(99999)]"});
  INFO(sampled.stacks());
  CHECK(sampled.count("*;Py_BytesMain;*") >= 0.9 * sampled.count("*"));
  CHECK(sampled.count("[[]unknown]*") <= 0.05 * sampled.count("*"));
}

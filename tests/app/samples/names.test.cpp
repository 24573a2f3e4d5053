#include <ergon/tests/app/samples/sampled.hpp>

#include <ergon/sensors/symbols/elf_symbols.hpp>
#include <ergon/tests/sensors/system/http_server.hpp>

#include <csignal>

using namespace ergon;
using namespace ergon::test;

namespace {

void shell_in(const Bench& bench, const std::string& script) {
  const auto outcome = run({"env", "-C", bench.path(""), "sh", "-ec", script});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
}

/// Moves the program's symbols to the file "symbols", and returns its build id.
std::string strip_program(const Bench& bench) {
  shell_in(bench, "objcopy --only-keep-debug sampled symbols; strip sampled");
  return ElfSymbols{bench.path("sampled")}.file()->build_id();
}

/// The program writes its perf map to /tmp, which is where profilers look.
void remove_perf_map(const Sampled& sampled) {
  const auto pid = static_cast<int>(sampled.number("SELECT DISTINCT pid FROM samples"));
  std::filesystem::remove("/tmp/perf-" + std::to_string(pid) + ".map");
}

} // namespace

TEST_CASE("a stripped program's frames go by their function's start, and are counted") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto symbols = run({"sh", "-c", "nm \"$0\" | grep ' spin$'", bench.path("sampled")}).out;
  const auto start = symbols.substr(0, symbols.find(' ')).substr(symbols.find_first_not_of('0'));
  strip_program(bench);
  const auto sampled = bench.record({"--", "./sampled", "spin", "60"});
  INFO(sampled.stacks());
  const auto spinning = sampled.count("sampled+0x*;sampled+0x*;sampled+0x" + start);
  CHECK(spinning >= 40);
  CHECK(sampled.stat("frames_unnamed") >= 3 * spinning);
}

TEST_CASE("debug files are found by build id and by debug link, and another's is not taken") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto id = strip_program(bench);
  const auto named = [&](const Words& options) {
    return bench.record(options + Words{"--", "./sampled", "spin", "30"}).count("*;main;spin") > 0;
  };
  const auto by_id = "store/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
  shell_in(bench, "install -D sampled_fp " + by_id);
  CHECK_FALSE(named({"--debug-dir", "store"}));
  shell_in(bench, "cp symbols " + by_id);
  CHECK(named({"--debug-dir", "store"}));
  shell_in(bench, "objcopy -R .note.gnu.build-id --add-gnu-debuglink=symbols sampled\n"
                  "mkdir .debug; mv symbols .debug");
  CHECK(named({}));
  shell_in(bench, "echo >> .debug/symbols");
  CHECK_FALSE(named({}));
}

TEST_CASE("debuginfod is asked only with --debuginfod") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto id = strip_program(bench);
  const HttpServer server{content_of(bench.path("symbols"))};
  const Words environment{"DEBUGINFOD_URLS=" + server.url,
                          "DEBUGINFOD_CACHE_PATH=" + bench.path("cache")};
  const Words command{"--", "./sampled", "spin", "30"};
  CHECK(bench.record(command, User::current, environment).count("*;spin") == 0);
  CHECK(server.requests().empty());
  CHECK(bench.record(Words{"--debuginfod"} + command, User::current, environment)
            .count("*;main;spin") > 0);
  CHECK(std::ranges::count(server.requests(), "GET /buildid/" + id + "/debuginfo HTTP/1.1") == 1);
  const auto nowhere = run(bench.recorder(Words{"--debuginfod", "--force"} + command));
  CHECK(nowhere.status == 2);
  CHECK(contains(nowhere.err, "DEBUGINFOD_URLS"));
}

TEST_CASE("a debuginfod server that does not answer holds up no tick and loses no sample") {
  if (!may_sample())
    return;
  const Bench bench;
  strip_program(bench);
  std::optional<HttpServer> server{std::in_place, "", HttpServer::never_answer};
  Started ergon{bench.recorder(
      {"--debuginfod", "-i", "100ms", "--", "./sampled", "spin", "600", "wait", "done"},
      {"DEBUGINFOD_URLS=" + server->url, "DEBUGINFOD_CACHE_PATH=" + bench.path("cache")})};
  ergon.await_out("done");
  REQUIRE(eventually([&] { return !server->requests().empty(); }));
  const auto gone = "DEBUGINFOD_URLS=" + server->url;
  server.reset();
  const Sampled sampled{bench.path("run.ergon"), ergon.finish()};
  CHECK(sampled.count("*") == near(600, 0.15));
  CHECK(sampled.number("SELECT count(*) FROM ticks WHERE kind = 'command'") >= 5);
  // libdebuginfod can take a dropped connection for a missing file, but never a refused one.
  const auto refused =
      run(bench.recorder({"--debuginfod", "--force", "--", "./sampled", "spin", "50"},
                         {gone, "DEBUGINFOD_CACHE_PATH=" + bench.path("new")}));
  CHECK(contains(refused.err, "debuginfod is asked no more"));
}

TEST_CASE("a library that takes a closed one's place has its own names") {
  as_each_user([](User user) {
    const Bench bench;
    const auto sampled = bench.record(
        {"--", "./sampled", "library", "./sampled_left.so", "library", "./sampled_right.so"}, user);
    INFO(sampled.stacks());
    CHECK(sampled.count("_start;*;use_library;enter;spin_left") == near(80, 0.3));
    CHECK(sampled.count("_start;*;use_library;enter;spin_right") == near(80, 0.3));
  });
}

TEST_CASE("a program that is replaced while it runs keeps its names") {
  as_each_user([](User user) {
    const Bench bench;
    Started program{{bench.path("sampled"), "wait", "here", "spin", "60", "wait", "done"}, user};
    program.await_out("here");
    std::filesystem::rename(bench.path("sampled_left.so"), bench.path("sampled"));
    const auto sampled = bench.watch({"--pid", std::to_string(program.pid())}, user,
                                     [&](const Started&) { let_go_on(program); });
    CHECK(sampled.count("_start;*;main;spin") >= 40);
  });
}

TEST_CASE("a process that has ended is named from its file, but never from one in its place") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto* script =
      "echo here; read go; cp sampled other; ./sampled spin 20\n"
      "./other realigned 20; sleep 0.02; cat sampled_fp >other; echo done; read go";
  Started shell{{"env", "-C", bench.path(""), "sh", "-c", script}};
  shell.await_out("here");
  const auto sampled = bench.watch({"--stack-kib", "4", "--pid", std::to_string(shell.pid())},
                                   User::current, [&](const Started& ergon) {
                                     ergon.signal(SIGSTOP);
                                     shell.send("\n");
                                     shell.await_out("done");
                                     ergon.signal(SIGCONT);
                                   });
  INFO(sampled.stacks());
  CHECK(sampled.count("_start;*;main;spin") >= 10);
  CHECK(sampled.count("*[[]other]") >= 10);
  CHECK(contains(sampled.said(), "other have no names, because it was deleted or replaced"));
}

TEST_CASE("a process in other mount and PID namespaces is named from its own files") {
  if (!as_root_or_skip("namespaces"))
    return;
  const Bench bench;
  const auto* script = "exec 3<sampled; mount -t tmpfs none /tmp; cat <&3 >/tmp/inside\n"
                       "chmod +x /tmp/inside; exec /tmp/inside spin 150 generate map";
  const auto sampled =
      bench.record({"--", "unshare", "--mount", "--pid", "--fork", "sh", "-ec", script});
  INFO(sampled.stacks());
  CHECK(sampled.count("_start;*;main;spin") >= 100);
#ifdef __x86_64__
  CHECK(sampled.count("_start;*;run_generated;from map") >= 70);
#endif
}

#ifdef __x86_64__
TEST_CASE("generated code is named by a perf map or a jitdump, and unwound by frame pointers") {
  as_each_user([](User user) {
    const Bench bench;
    const auto sampled = bench.record({"--", "./sampled", "generate", "map", "generate", "dump",
                                       "generate", "nameless", "generate", "frameless"},
                                      user);
    remove_perf_map(sampled);
    INFO(sampled.stacks());
    for (const auto* pattern :
         {"_start;*;main;*run_generated;from map", "_start;*;main;*run_generated;from dump",
          "_start;*;main;*run_generated;[[]jit]", "[[]unknown];[[]jit]"})
      CHECK(sampled.count(pattern) == near(100, 0.3));
    CHECK(sampled.stat("frames_unnamed") >=
          sampled.count("*[[]jit]") + sampled.count("[[]unknown]*"));
  });
}

TEST_CASE("a perf map that is written only at the exit names the samples before it") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto sampled = bench.record(
      {"-i", "10ms", "--", "./sampled", "generate", "nameless", "sleep", "50", "name", "now"});
  remove_perf_map(sampled);
  INFO(sampled.stacks());
  CHECK(sampled.count("*;run_generated;from map") == near(100, 0.3));
  CHECK(sampled.count("*[[]jit]") == 0);
}
#endif

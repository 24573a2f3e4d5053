#include <ergon/sensors/probe/protocol.hpp>
#include <ergon/tests/app/probe/probed.hpp>

#include <csignal>
#include <fmt/format.h>
#include <thread>

namespace ergon::test {

namespace {

void await_state(int pid, char state) {
  REQUIRE(eventually([&] {
    return contains(content_of(fmt::format("/proc/{}/stat", pid)), fmt::format(") {} ", state));
  }));
}

/// A recorder, and a program that calls fib when it is told to.
struct FibOnRequest : Probed {
  Started ergon{recorder({program(), "lines"}, {"-i", "50ms"})};
  int pid = 0;

  FibOnRequest() {
    ergon.await_out("\n");
    pid = std::stoi(ergon.out());
  }

  [[nodiscard]] std::string socket_name() const {
    const auto environment = content_of(fmt::format("/proc/{}/environ", pid));
    const auto head = std::string{probe::address_variable} + '=';
    return environment.substr(environment.find(head) + head.size(), probe::word_bytes);
  }

  /// Stops the recorder, and has the program make more calls than the buffers hold.
  void fill_buffers() const {
    ergon.signal(SIGSTOP);
    await_state(ergon.pid(), 'T');
    ergon.send("1\n31\n");
    ergon.await_out("\n1 77\n");
    await_state(pid, 'S');
    CHECK_FALSE(contains(ergon.out(), "1346269"));
  }
};

} // namespace

TEST_CASE("a program's calls can be read while it runs, and it has no descriptor of the probe's") {
  FibOnRequest running;
  running.ergon.send("10\n");
  CHECK(eventually(
      [&] { return running.value("SELECT calls FROM flat_profile WHERE name = 'fib'") == "177"; }));
  CHECK(running.unclosed() == 2);
  for (const auto& entry :
       std::filesystem::directory_iterator{fmt::format("/proc/{}/fd", running.pid)})
    CHECK_FALSE(contains(read_symlink(entry).native(), "ergon-calls"));
  CHECK(running.ergon.finish().status == 0);
  CHECK(running.unclosed() == 0);
}

TEST_CASE("with the recorder stopped the program waits, no call is lost, and the wait is shown") {
  FibOnRequest running;
  running.fill_buffers();
  running.ergon.signal(SIGCONT);
  const auto outcome = running.ergon.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.out.ends_with("\n1346269 77\n"));
  CHECK(running.of("fib", "calls") == 1 + fib_calls(31));
  CHECK(running.of("[waiting for ergon]", "calls") >= 1);
  CHECK(running.stat("call*") == 0);
}

TEST_CASE("with the recorder killed the program runs on, its file opens, and no socket is left") {
  FibOnRequest running;
  const auto socket = running.socket_name();
  CHECK(contains(content_of("/proc/net/unix"), socket));
  const auto counted = [&] { return running.value("SELECT count(*) FROM calls") == "2"; };
  REQUIRE(eventually(counted));
  running.fill_buffers();
  running.ergon.signal(SIGKILL);
  running.ergon.await_out("\n1346269 77\n");
  running.ergon.send("30\n");
  running.ergon.await_out("\n832040 77\n");
  CHECK(running.ergon.finish().status == 128 + SIGKILL);
  CHECK(running.paths()["main;run_lines"] == 1);
  CHECK_FALSE(contains(content_of("/proc/net/unix"), socket));
}

TEST_CASE("a program that is killed amid its calls leaves a whole tree, and only the recording") {
  for (const int microseconds : {0, 300, 1000, 3000, 10'000}) {
    FibOnRequest running;
    running.ergon.send("60\n");
    std::this_thread::sleep_for(std::chrono::microseconds{microseconds});
    ::kill(running.pid, SIGKILL);
    CHECK(running.ergon.finish().status == 128 + SIGKILL);
    CHECK(running.number("SELECT count(*) FROM calls WHERE depth = 2 AND dur > 0") == 1);
    CHECK(running.number("SELECT max(depth) FROM call_tree") <= 63);
    CHECK(running.stat("calls_repaired") >= 2);
    CHECK(running.stat("call*") == running.stat("calls_repaired"));
    CHECK(std::distance(std::filesystem::directory_iterator{running.folder()}, {}) == 2);
  }
}

TEST_CASE("a process that outlives the command runs on to its end") {
  const Probed probed;
  Started ergon{probed.recorder(
      {"sh", "-c", "exec 3<&0; mkfifo $1; $0 lines <&3 >$1 & (read pid; cat <&4 &) <$1 4<&0",
       probed.program(), probed.folder() / "pipe"})};
  ergon.await_err("wrote");
  ergon.send("31\n");
  ergon.await_out("1346269 77\n");
  CHECK(ergon.finish().status == 0);
  CHECK(probed.unclosed() == 2);
}

TEST_CASE("calls nested past the limit are counted, and later calls are in their place") {
  const Probed probed;
  const auto levels = std::to_string(probe::most_depth + 100);
  probed.record({"prlimit", "--stack=64000000:", probed.program(), "deep", levels});
  CHECK(probed.stat("calls_too_deep") == 103);
  CHECK(probed.value("SELECT group_concat(name, ' ') FROM calls WHERE depth = 3") ==
        "descend leaf");
}

TEST_CASE("a program with no room for the probe's memory runs, and Ergon says so") {
  const Probed probed;
  const auto outcome = probed.record({"prlimit", "--as=100000000", probed.program(), "fib", "10"});
  CHECK(outcome.out.starts_with("55\n"));
  CHECK(contains(outcome.err, "ulimit -v"));
}

TEST_CASE("a limit on the size of files that leaves no room for the probe's memory is named") {
  const Probed probed;
  const auto outcome = run(Words{"prlimit", "--fsize=10000000"} + probed.recorder({"true"}));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "ulimit -f"));
}

TEST_CASE("calls in another pid namespace are kept, with null joules unless they have CPU time") {
  const Probed probed;
  const Words apart{"unshare", "--pid", "--fork"};
  if (run(apart + Words{"true"}).status != 0)
    return skip("making a pid namespace");
  const auto priced = [&](const Words& options) {
    probed.record(apart + Words{probed.program(), "fib", "10"}, options);
    CHECK(probed.of("fib", "calls") == fib_calls(10));
    return probed.number("SELECT count(self_joules) FROM flat_profile WHERE name = 'fib'");
  };
  CHECK(priced({}) == 0);
  CHECK(priced({"--cpu-time"}) == 1);
}

} // namespace ergon::test

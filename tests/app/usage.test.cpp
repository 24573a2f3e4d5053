#include <ergon/tests/support/results.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

void check_refused(const Words& arguments, int status, std::string_view message) {
  const auto outcome = run(ergon_with(arguments));
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(contains(outcome.err, message));
  CHECK(outcome.out.empty());
}

} // namespace

TEST_CASE("the version and each command's help, with examples, go to standard output") {
  CHECK(run(ergon_with({"--version"})).out.starts_with("ergon 0."));
  for (const std::string command : {"monitor", "run", "replay", "events", "doctor"}) {
    CHECK(contains(run(ergon_with({"--help"})).out, "\n  " + command + " "));
    const auto help = run(ergon_with({command, "--help"}));
    CHECK(help.status == 0);
    CHECK(contains(help.out, "Examples:\n  ergon " + command));
  }
}

TEST_CASE("a mistyped word names the nearest right one and exits 2") {
  check_refused({"monitr"}, 2, "did you mean 'monitor'?");
  check_refused({"monitor", "x", "--per-cor"}, 2, "did you mean '--per-core'?");
  check_refused({"monitor", "x", "-e", "page-fault"}, 2, "did you mean 'page-faults'?");
  check_refused({"monitor", "x", "-e", "cylces"}, 2, "did you mean 'cycles'?");
  check_refused({"monitor", "x", "--format", "jsn"}, 2, "did you mean 'json'?");
  check_refused({"monitor", "x", "--backend", "ebpf"}, 2, "did you mean 'bpf'?");
  check_refused({"monitor", "x", "--aggregate", "meen"}, 2, "did you mean 'mean'?");
  check_refused({"monitor", "x", "--formula", "estimat"}, 2, "did you mean 'estimate'?");
  check_refused({"monitor", "--by", "proces"}, 2, "did you mean 'process'?");
}

TEST_CASE("a value that cannot be right names its option and exits 2") {
  check_refused({"monitor"}, 2, "nothing to measure");
  check_refused({"monitor", ""}, 2, "empty name");
  check_refused({"monitor", "x", "-e", " ,"}, 2, "--events takes the names");
  check_refused({"monitor", "x", "-i", "1x"}, 2, "--interval takes a time");
  check_refused({"monitor", "x", "-i", "0"}, 2, "--interval takes a time");
  check_refused({"monitor", "x", "-i", "10us"}, 2, "at least 1ms");
  check_refused({"monitor", "x", "-d", "1e30"}, 2, "--duration takes a time");
  check_refused({"monitor", "x", "--tdp", "nan"}, 2, "--tdp takes a number");
  check_refused({"monitor", "x", "--tdp=-5"}, 2, "--tdp must be");
  check_refused({"monitor", "--pid", "12x"}, 2, "--pid takes the number");
  check_refused({"monitor", "--match", "a("}, 2, "regular expression");
  check_refused({"monitor", "x", "--procfs", "/no/such"}, 2, "--procfs takes a folder");
  check_refused({"monitor", "x", "--model", "/no/such"}, 2, "cannot read the model /no/such");
  check_refused({"run"}, 2, "no command to run");
}

TEST_CASE("a pid that does not exist is a failure") {
  check_refused({"monitor", "--pid", "4194305"}, 1, "no process with the pid 4194305");
}

TEST_CASE("a file is replaced only with --force, and never by a command that is refused") {
  const Scratch scratch;
  const auto file = scratch.write("results", "kept").string();
  check_refused({"monitor", "x", "-d", "10ms", "-o", file}, 2, "--force");
  check_refused({"monitor", "x", "-e", "nonsense", "-o", file, "--force"}, 2, "unknown event");
  check_refused({"monitor", "--match", "(", "-o", file, "--force"}, 2, "regular expression");
  CHECK(content_of(file) == "kept");
  CHECK(run(ergon_with({"monitor", "x", "-d", "10ms", "-o", file, "--force"})).status == 0);
  CHECK(contains(content_of(file), "Summary"));
}

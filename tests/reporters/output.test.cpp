#include <ergon/reporters/output.hpp>

#include <ergon/tests/support/support.hpp>

#include <csignal>
#include <fcntl.h>
#include <thread>

using namespace ergon;

TEST_CASE("an existing file is replaced only by force") {
  const test::Scratch scratch;
  const auto path = scratch.write("results", "precious results");
  CHECK_THROWS_WITH_AS((void)Output::to_file(path, false), doctest::Contains("--force"),
                       UsageError);
  CHECK(test::content_of(path) == "precious results");
  Output::to_file(path, true)->write("new");
  CHECK(test::content_of(path) == "new");
}

TEST_CASE("a device needs no force, and a failure names the file and the cause") {
  CHECK_NOTHROW(Output::to_file("/dev/null", false)->write("text"));
  CHECK_THROWS_WITH_AS(Output::to_file("/dev/full", false)->write("text"),
                       "cannot write /dev/full: No space left on device", FatalError);
  const test::Scratch scratch;
  CHECK_THROWS_WITH_AS((void)Output::to_file(scratch.path() / "a/b", false),
                       doctest::Contains("a/b: No such file or directory"), Error);
}

TEST_CASE("a full pipe is waited for, and a closed one is told apart") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor writing{ends[1]};
  REQUIRE(::fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
  const std::string text(1 << 20, 'x');
  std::size_t received = 0;
  std::jthread reader{[&, reading = Descriptor{ends[0]}] {
    std::array<char, 4096> bytes{};
    while (received < text.size())
      received += static_cast<std::size_t>(::read(reading.number(), bytes.data(), bytes.size()));
  }};
  const auto output = Output::to_descriptor(ends[1], "the pipe");
  output->write(text);
  reader.join();
  CHECK(received == text.size());

  auto* const before = std::signal(SIGPIPE, SIG_IGN);
  CHECK_THROWS_AS(output->write("more"), ClosedPipe);
  std::signal(SIGPIPE, before);
}

TEST_CASE("batched text is written by a flush, or when the output goes") {
  const test::Scratch scratch;
  const auto path = scratch.path() / "out";
  auto output = Output::to_file(path, false);
  output->batch();
  output->write("a");
  CHECK(test::content_of(path).empty());
  output->flush();
  output->write("b");
  CHECK(test::content_of(path) == "a");
  output.reset();
  CHECK(test::content_of(path) == "ab");
}

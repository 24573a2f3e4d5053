#pragma once

#include <ergon/tests/support/results.hpp>

namespace ergon::test {

/// Runs `ergon` in a folder, and checks that it ends by itself within 10 CPU-seconds and 512 MB,
/// and that any failure has the status 1 or 2 and a short message.
inline Outcome run_bounded(const Scratch& folder, const Words& arguments) {
  const auto prepare = [&] {
    const rlimit seconds{10, 10};
    ::setrlimit(RLIMIT_CPU, &seconds);
    if (const rlimit bytes{512 << 20, 512 << 20}; !sanitized)
      ::setrlimit(RLIMIT_DATA, &bytes);
    if (::chdir(folder.path().c_str()) != 0)
      ::_exit(125);
  };
  auto outcome = Started{ergon_with(arguments), User::current, prepare}.finish();
  INFO(outcome.err.substr(0, 2000));
  CHECK(outcome.status <= 2);
  CHECK((outcome.status == 0 || contains(outcome.err, "ergon: ")));
  CHECK((outcome.status == 0 || outcome.err.size() < 10'000));
  CHECK_FALSE(contains(outcome.err, "bad_alloc"));
  return outcome;
}

inline void check_refusal(const Scratch& folder, const Words& arguments, std::string_view cause) {
  const auto outcome = run_bounded(folder, arguments);
  INFO(outcome.err.substr(0, 2000), " should have: ", cause);
  CHECK(outcome.status != 0);
  CHECK(contains(outcome.err, cause));
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0)
    all += text;
  return all;
}

} // namespace ergon::test

#include <ergon/app/experiments/pause.hpp>

#include <algorithm>
#include <csignal>
#include <poll.h>

namespace ergon::app {

int pause_for(std::chrono::nanoseconds time, Signals& signals) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + time;;) {
    const auto left_ns = std::max<std::int64_t>((end - Clock::now()).count(), 0);
    const timespec left{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
    pollfd watched{signals.descriptor(), POLLIN};
    const int ready = ::ppoll(&watched, 1, &left, nullptr);
    if (ready == 0)
      return 0;
    if (ready < 0)
      continue;
    if (const auto signal = static_cast<int>(signals.wait()->ssi_signo); signal != SIGCHLD)
      return signal;
  }
}

} // namespace ergon::app

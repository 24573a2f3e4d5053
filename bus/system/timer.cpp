#include <ergon/bus/system/timer.hpp>

#include <ergon/bus/error.hpp>

#include <sys/timerfd.h>

namespace ergon {

namespace {

timespec to_timespec(std::chrono::nanoseconds duration) {
  return {duration.count() / std::nano::den, duration.count() % std::nano::den};
}

} // namespace

Timer::Timer(std::chrono::nanoseconds first, std::chrono::nanoseconds period)
    : descriptor_{::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)} {
  const itimerspec setting{to_timespec(period), to_timespec(first)};
  if (!descriptor_ || ::timerfd_settime(descriptor(), 0, &setting, nullptr) != 0)
    throw Error{with_errno("cannot start a timer", errno)};
}

std::uint64_t Timer::take_expirations() {
  std::uint64_t expirations = 0;
  return ::read(descriptor(), &expirations, sizeof expirations) > 0 ? expirations : 0;
}

} // namespace ergon

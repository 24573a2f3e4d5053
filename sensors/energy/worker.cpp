#include <ergon/sensors/energy/worker.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/signals_blocked.hpp>

#include <array>
#include <cerrno>
#include <poll.h>
#include <sys/eventfd.h>

namespace ergon {

namespace {

std::array<pollfd, 2> poll_both(int first, int second, double seconds) {
  std::array<pollfd, 2> watched{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(seconds * 1000));
  return watched;
}

} // namespace

StopSignal::StopSignal() : event_{::eventfd(0, EFD_CLOEXEC)} {
  if (!event_)
    throw Error{with_errno("cannot start a meter's thread", errno)};
}

void StopSignal::raise() const {
  ::eventfd_write(event_.number(), 1);
}

bool StopSignal::sleep(double seconds) const {
  return poll_both(event_.number(), -1, seconds)[0].revents == 0;
}

bool StopSignal::await_input(const Descriptor& input, double seconds) const {
  const auto [stop, data] = poll_both(event_.number(), input.number(), seconds);
  return stop.revents == 0 && data.revents != 0;
}

Worker::Worker(double pause_seconds, std::function<void(const StopSignal&)> step) {
  const SignalsBlocked blocked;
  thread_ = std::thread{[this, pause_seconds, step = std::move(step)] {
    ::pthread_setname_np(::pthread_self(), "ergon-meter");
    do
      step(stop_);
    while (stop_.sleep(pause_seconds));
  }};
}

Worker::~Worker() {
  stop_.raise();
  thread_.join();
}

} // namespace ergon

#include <ergon/app/signals.hpp>

#include <ergon/bus/error.hpp>

#include <array>
#include <csignal>
#include <future>
#include <poll.h>

namespace ergon::app {

Signals::Signals(std::initializer_list<int> numbers) {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : numbers) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    // A shell starts background jobs ignoring SIGINT, and scripts still stop them with it.
    if (action.sa_handler != SIG_IGN || number == SIGINT || number == SIGCHLD)
      sigaddset(&taken, number);
    // While SIGCHLD is ignored, the kernel reaps children before they can be read.
    if (number == SIGCHLD)
      std::signal(SIGCHLD, SIG_DFL);
  }
  ::pthread_sigmask(SIG_BLOCK, &taken, &previous_);
  descriptor_ = Descriptor{::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!descriptor_)
    throw Error{with_errno("cannot wait for signals", errno)};
}

Signals::~Signals() {
  restore();
}

void Signals::wind_up(const std::function<void()>& work) {
  auto done = std::async(std::launch::async, work);
  if (done.wait_for(std::chrono::seconds{1}) == std::future_status::timeout)
    restore();
  done.get();
}

void Signals::restore() {
  signalfd_siginfo unread{};
  while (::read(descriptor(), &unread, sizeof unread) > 0)
    continue;
  ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

std::optional<signalfd_siginfo> Signals::wait(int other) {
  std::array<pollfd, 2> watched{{{descriptor(), POLLIN}, {other, POLLIN}}};
  signalfd_siginfo signal{};
  while (::read(descriptor(), &signal, sizeof signal) <= 0)
    if (::poll(watched.data(), watched.size(), -1) > 0 && watched[1].revents != 0)
      return std::nullopt;
  return signal;
}

} // namespace ergon::app

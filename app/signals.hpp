#pragma once

#include <ergon/bus/descriptor.hpp>

#include <functional>
#include <initializer_list>
#include <optional>
#include <sys/signalfd.h>

namespace ergon::app {

/// Takes some signals through a descriptor rather than a handler, for as long as it lives. A signal
/// that the process was started ignoring, as under nohup, stays ignored, except SIGINT and SIGCHLD.
class Signals {
public:
  explicit Signals(std::initializer_list<int> numbers);
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  /// Readable while a signal is waiting.
  [[nodiscard]] int descriptor() const { return descriptor_.number(); }

  /// Waits for a signal. Returns none if `other`, a descriptor, becomes readable first.
  std::optional<signalfd_siginfo> wait(int other = -1);

  /// Runs the last work on another thread. If that is stuck for a second, as on a full pipe, the
  /// signals get their usual effect back, so that a second Ctrl-C ends the process. Sooner than
  /// that would be wrong: `timeout` sends its signal twice.
  void wind_up(const std::function<void()>& work);

private:
  void restore();

  sigset_t previous_{};
  Descriptor descriptor_;
};

} // namespace ergon::app

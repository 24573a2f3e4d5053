#pragma once

#include <ergon/bus/descriptor.hpp>

#include <functional>
#include <thread>

namespace ergon {

/// How work in the background waits, so that it can be stopped at any moment.
class StopSignal {
public:
  StopSignal();

  void raise() const;
  [[nodiscard]] bool raised() const { return !sleep(0); }

  /// Returns false, at once, if the signal is raised.
  [[nodiscard]] bool sleep(double seconds) const;

  /// Returns true if reading would not block, and false after the time or the signal.
  [[nodiscard]] bool await_input(const Descriptor& input, double seconds) const;

  /// Readable once the signal is raised.
  [[nodiscard]] int descriptor() const { return event_.number(); }

private:
  Descriptor event_;
};

/// Repeats a step, with a pause after each, on a thread that receives no signals. The step must
/// not throw. Destroying the worker raises its stop signal and joins the thread.
class Worker {
public:
  Worker(double pause_seconds, std::function<void(const StopSignal&)> step);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

private:
  StopSignal stop_;
  std::thread thread_;
};

} // namespace ergon

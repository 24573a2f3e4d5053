#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace ergon::app {

/// A progress bar on standard error. It draws nothing unless that is a terminal, and leaves nothing
/// behind. Any thread may call any method.
class Progress {
public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Shows how much is done, from 0 to 1, and the time left. Calls may be frequent: it redraws at
  /// most ten times a second.
  void show(double done, std::string_view activity);

  /// Removes the bar until the next `show`, so that something else can be written.
  void clear();

  /// Like `say`, on a line of its own.
  void notice(const std::string& text);

private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  bool terminal_;
  bool visible_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_;
};

} // namespace ergon::app

#pragma once

#include <ergon/tests/support/scratch.hpp>

#include <functional>
#include <optional>
#include <sys/resource.h>
#include <vector>

namespace ergon::test {

using Words = std::vector<std::string>;

enum class User {
  current,
  ordinary, ///< `nobody` if we are root, else the current user.
};

/// Turns the calling process into an ordinary user's, if it is root's.
void become_ordinary();

struct Outcome {
  int status = 0; ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
  rusage used{}; ///< With the children that it waited for.

  [[nodiscard]] double cpu_seconds() const;
};

/// A program that we started, in a process group of its own, with its output going to files.
/// Destroying it kills that group.
class Started {
public:
  /// `prepare` runs in the child, before it changes user and execs.
  explicit Started(const Words& command, User user = User::current,
                   const std::function<void()>& prepare = {});
  Started(const Started&) = delete;
  Started& operator=(const Started&) = delete;
  ~Started();

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  /// Wait until the output holds this text, and throw after 30 seconds without it.
  void await_out(std::string_view text) const;
  void await_err(std::string_view text) const;

  /// Writes to its standard input, which `finish` closes.
  void send(std::string_view text) const;
  void signal(int number) const;
  Outcome finish();

private:
  Scratch files_;
  int pid_ = -1;
  int input_ = -1;
  bool finished_ = false;
};

Outcome run(const Words& command, User user = User::current);

/// The CPU time of a running process, with all its threads.
[[nodiscard]] double cpu_seconds_of(int pid);

/// Return copies of the built programs that any user may execute.
[[nodiscard]] std::string ergon_program();
[[nodiscard]] std::string workload_program();

/// Returns the command line that runs the built `ergon` with these arguments.
[[nodiscard]] Words ergon_with(const Words& arguments);

[[nodiscard]] Words operator+(Words first, const Words& second);

} // namespace ergon::test

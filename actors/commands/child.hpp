#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/error.hpp>

#include <future>
#include <optional>
#include <thread>
#include <vector>

namespace ergon {

/// A command could not be executed. As in a shell, the status is 127 if it was not found, else 126.
class ExecError : public Error {
public:
  ExecError(const std::string& what, int exit_status) : Error{what}, status{exit_status} {}
  int status;
};

/// A process that is forked at once but runs its command only when released, so that a monitor can
/// be in place before its first instruction. It starts with no signal blocked and with none of
/// Ergon's descriptors. Destroying one that has not been reaped kills it.
class Child {
public:
  /// The standard streams in `silenced` become /dev/null. An empty environment stands for ours.
  explicit Child(std::vector<std::string> arguments, std::vector<int> silenced = {},
                 std::vector<std::string> environment = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] int pid() const { return pid_; }

  /// Lets it run, and returns once it has. Throws an ExecError if it could not.
  void release();

  /// Waits for its end and returns its exit status, or 128 plus the signal that killed it.
  int reap();

private:
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
  int pid_ = -1;
  bool reaped_ = false;
  std::jthread parent_;
  std::promise<void> ended_; ///< Its destruction lets `parent_` end.
  Descriptor line_; ///< It sends its pid, we a byte to release it, and it errno if its exec fails.
};

} // namespace ergon

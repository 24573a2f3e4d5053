#include <ergon/actors/commands/child.hpp>

#include <ergon/bus/text.hpp>

#include <array>
#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>

namespace ergon {

namespace {

/// Runs between fork and exec, where a threaded program may only make system calls.
[[noreturn]] void become(char* const* arguments, int line) {
  char go = 0;
  if (::read(line, &go, 1) == 1) {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execvp(arguments[0], arguments);
    const int error = errno;
    ::send(line, &error, sizeof error, MSG_NOSIGNAL);
  }
  ::_exit(127);
}

} // namespace

Child::Child(std::vector<std::string> arguments) : arguments_{std::move(arguments)} {
  if (arguments_.empty())
    throw UsageError{"no command to run"};
  std::vector<char*> pointers;
  pointers.reserve(arguments_.size() + 1);
  for (auto& argument : arguments_)
    pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error{with_errno("cannot start a command", errno)};
  line_ = Descriptor{ends[0]};
  const Descriptor far_end{ends[1]};
  pid_ = ::fork();
  if (pid_ < 0)
    throw Error{with_errno("cannot start a command", errno)};
  if (pid_ == 0) {
    ::close(line_.number());
    become(pointers.data(), far_end.number());
  }
}

Child::~Child() {
  if (reaped_)
    return;
  ::kill(pid_, SIGKILL);
  reap();
}

void Child::release() {
  ::send(line_.number(), "", 1, MSG_NOSIGNAL);
  int error = 0;
  while (::read(line_.number(), &error, sizeof error) < 0 && errno == EINTR)
    continue;
  if (error != 0)
    throw ExecError{with_errno("cannot run '" + printable(arguments_[0]) + "'", error),
                    error == ENOENT ? 127 : 126};
}

int Child::reap() {
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR)
    continue;
  reaped_ = true;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace ergon

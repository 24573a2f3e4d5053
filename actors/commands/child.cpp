#include <ergon/actors/commands/child.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace ergon {

namespace {

/// What the child needs, made beforehand since it may not allocate.
struct Launch {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::vector<int> silenced;
  Descriptor null;
  Descriptor line;
  int parents_line = -1;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// Runs in our memory until its exec, so it may only make system calls.
[[noreturn]] void become(const Launch& launch) {
  ::close(launch.parents_line);
  for (const int stream : launch.silenced)
    ::dup2(launch.null.number(), stream);
  const int line = launch.line.number();
  const int pid = ::getpid();
  ::send(line, &pid, sizeof pid, MSG_NOSIGNAL);
  char go = 0;
  if (::read(line, &go, 1) == 1) {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execvpe(launch.arguments[0], launch.arguments.data(),
              launch.environment[0] != nullptr ? launch.environment.data() : environ);
    const int error = errno;
    ::send(line, &error, sizeof error, MSG_NOSIGNAL);
  }
  ::_exit(127);
}

/// After a fork the command would be charged for discarding a copy of Ergon's memory, which takes
/// longer than a small program runs. vfork makes no copy, but holds up its thread until the exec.
void launch_child(Launch& launch) {
  const int pid = ::vfork(); // NOLINT(bugprone-unsafe-functions)
  if (pid == 0)
    become(launch);
  if (const int failure = -errno; pid < 0)
    ::send(launch.line.number(), &failure, sizeof failure, MSG_NOSIGNAL);
#ifndef __SANITIZE_THREAD__ // TSan puts a fork in its place, which returns before the exec.
  ::shutdown(launch.line.number(), SHUT_RDWR);
#endif
  launch.line = {};
}

/// Returns the next number from the child's end of the line, or 0 once that is closed.
int number_from_child(const Descriptor& line) {
  int number = 0;
  while (::read(line.number(), &number, sizeof number) < 0 && errno == EINTR)
    continue;
  return number;
}

} // namespace

Child::Child(std::vector<std::string> arguments, std::vector<int> silenced,
             std::vector<std::string> environment)
    : arguments_{std::move(arguments)}, environment_{std::move(environment)} {
  if (arguments_.empty())
    throw UsageError{"no command to run"};
  Launch launch{pointers_to(arguments_), pointers_to(environment_), std::move(silenced)};
  if (!launch.silenced.empty())
    launch.null = Descriptor{::open("/dev/null", O_RDWR | O_CLOEXEC)};
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error{with_errno("cannot start a command", errno)};
  line_ = Descriptor{launch.parents_line = ends[0]};
  launch.line = Descriptor{ends[1]};
  // The thread outlives the command, which may have asked for a signal at its parent's death.
  parent_ = std::jthread{[launch = std::move(launch), ended = ended_.get_future()]() mutable {
    launch_child(launch);
    ended.wait();
  }};
  pid_ = number_from_child(line_);
  if (pid_ <= 0)
    throw Error{with_errno("cannot start a command", pid_ < 0 ? -pid_ : ECHILD)};
}

Child::~Child() {
  // Whoever reaps orphans may have reaped it too, and its pid may be another's by now.
  if (reaped_ || ::waitpid(pid_, nullptr, WNOHANG) != 0)
    return;
  ::kill(pid_, SIGKILL);
  reap();
}

void Child::release() {
  ::send(line_.number(), "", 1, MSG_NOSIGNAL);
  if (const int error = number_from_child(line_); error != 0)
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

#include <ergon/sensors/energy/samplers.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/meter_lines.hpp>

#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

namespace ergon {

namespace {

/// The shell gets its own process group, so that Ctrl-C leaves it running for the last reading and
/// a whole pipeline can be ended at once.
pid_t spawn_meter_shell(std::string command, const Descriptor& output) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, output.number(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

  std::string shell = "/bin/sh";
  std::string option = "-c";
  const std::array<char*, 4> arguments{shell.data(), option.data(), command.data(), nullptr};
  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, shell.c_str(), &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw Error{with_errno("cannot start /bin/sh", error)};
  return pid;
}

/// Gives the shell a moment to end, kills what is left of its group, and returns its exit status.
/// The shell is reaped last: until then no other process can be given the group's id.
int end_meter_shell(pid_t pid) {
  constexpr int grace_ms = 200;
  siginfo_t ended{};
  for (int waited_ms = 0; waited_ms < grace_ms; ++waited_ms) {
    if (::waitid(P_PID, static_cast<id_t>(pid), &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
      return 0;
    if (ended.si_pid != 0)
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  ::kill(-pid, SIGKILL);
  // A shell that became another user's program, as sudo does, cannot be killed or waited out.
  int status = 0;
  ::waitpid(pid, &status, ::kill(pid, SIGKILL) == 0 ? 0 : WNOHANG);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

void run_meter_command(const std::string& command, PowerFeed& feed, const StopSignal& stop) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error{with_errno("cannot make a pipe", errno)};
  Descriptor output{ends[0]};
  const pid_t pid = spawn_meter_shell(command, Descriptor{ends[1]});
  MeterLines{feed}.pump(output, stop);
  output = {};
  if (stop.raised())
    ::kill(-pid, SIGTERM);
  if (const int status = end_meter_shell(pid); status != 0)
    throw Error{fmt::format("it exited with status {}; run it in a shell to see why", status)};
}

} // namespace

Sampler command_sampler(const std::string& command) {
  return {[command](PowerFeed& feed, const StopSignal& stop) {
    run_meter_command(command, feed, stop);
  }};
}

} // namespace ergon

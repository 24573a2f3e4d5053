#include <ergon/app/measured_command.hpp>

#include <ergon/actors/commands/child.hpp>
#include <ergon/formulas/whole_run.hpp>

#include <csignal>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace ergon::app {

namespace {

/// Returns a child of ours that has ended, without reaping it, or 0.
int ended_child() {
  siginfo_t ended{};
  ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
  return ended.si_pid;
}

/// Returns when the command has ended. Its orphans are read before they are reaped.
int wait_for_command(const Child& child, Monitor* monitor, Signals& signals) {
  int interrupted = 0;
  for (int ended = ended_child(); ended != child.pid(); ended = ended_child()) {
    if (ended != 0) {
      if (monitor != nullptr && !monitor->failure())
        monitor->tick();
      ::waitpid(ended, nullptr, 0);
      continue;
    }
    const auto signal = signals.wait();
    if (signal->ssi_signo == SIGCHLD)
      continue;
    interrupted = static_cast<int>(signal->ssi_signo);
    // The terminal has sent its own signals to the command already.
    if (signal->ssi_code != SI_KERNEL)
      ::kill(child.pid(), interrupted);
  }
  return interrupted;
}

} // namespace

Signals command_signals() {
  return Signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
}

CommandResult measure_command(Meter& meter, MonitorSettings settings,
                              const std::vector<std::string>& command, Signals& signals,
                              const std::vector<int>& silenced) {
  Child child{command, silenced,
              settings.probe ? settings.probe->environment() : std::vector<std::string>{}};
  settings.targets.insert(settings.targets.begin(),
                          {Kind::command, fmt::to_string(fmt::join(command, " ")), child.pid()});
  settings.formulas.insert(settings.formulas.begin(),
                           {"the run's totals", [] { return std::make_unique<WholeRun>(); }});
  auto monitor = meter.monitor(std::move(settings));
  // Back ends that look at /proc can trace an orphan to the command only if it becomes ours.
  if (monitor.about().backend != "bpf")
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const auto start = std::chrono::steady_clock::now();
  try {
    child.release();
  } catch (const ExecError&) {
    monitor.abandon();
    throw;
  }
  CommandResult result;
  result.interrupted = wait_for_command(child, &monitor, signals);
  result.wall_seconds =
      std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  result.summary = monitor.stop();
  result.status = child.reap();
  if (const auto failure = monitor.failure())
    std::rethrow_exception(failure);
  return result;
}

CommandResult run_unmeasured(const std::vector<std::string>& command, Signals& signals,
                             const std::vector<int>& silenced) {
  Child child{command, silenced};
  child.release();
  const int interrupted = wait_for_command(child, nullptr, signals);
  return {child.reap(), interrupted};
}

} // namespace ergon::app

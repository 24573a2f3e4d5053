#include <ergon/sensors/members/thread_survey.hpp>

#include <ergon/sensors/sched/state_letter.hpp>
#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <ctime>
#include <fmt/format.h>

namespace ergon {

namespace {

/// Returns the least age that a thread can have, as its start is known only to a clock tick.
double least_age_seconds(const SeenThread& thread) {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const double started_ns = static_cast<double>(thread.start_ticks + 1) * clock_tick_ns();
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) - started_ns) / 1e9;
}

} // namespace

ThreadSurvey::ThreadSurvey(const Roots& roots, ContainerSettings containers, Split by, Row row)
    : procfs_{roots.procfs}, workloads_{roots.procfs, std::move(containers)}, by_{by},
      row_{std::move(row)} {}

std::vector<int> ThreadSurvey::members(Diagnostics& diagnostics) {
  if (row_.kind == Kind::pid)
    return {parse_number<int>(row_.name).value_or(0)};
  const bool by_name = by_ == Split::app || by_ == Split::process;
  auto pids = procfs_.pids();
  std::erase_if(pids, [&](int pid) {
    const auto status = procfs_.status(pid);
    if (!status)
      return true;
    const Process process{.pid = pid,
                          .identity = std::make_shared<Identity>(
                              procfs_.identity(pid, status->comm, {by_name, !by_name}))};
    const auto row = workloads_.row_of(process, by_, diagnostics);
    return !row || row->kind != row_.kind || row->name != row_.name;
  });
  return pids;
}

std::optional<SeenThread> ThreadSurvey::read_thread(int pid, int tid) {
  auto status = procfs_.thread_status(tid);
  if (!status)
    return std::nullopt;
  SeenThread thread{.pid = pid,
                    .tid = tid,
                    .name = std::move(status->comm),
                    .state = state_of_letter(status->state),
                    .cpu = status->cpu,
                    .start_ticks = status->start_ticks,
                    .cpu_seconds = {status->own[usage::cpu_ns] / 1e9}};
  // A kernel that keeps no scheduler statistics lacks this file, or fills it with zeros.
  const auto statistics =
      read_file(fmt::format("{}/{}/task/{}/schedstat", procfs_.root().native(), pid, tid))
          .value_or("");
  std::string_view rest = statistics;
  if (const double ran_ns = parse_number<double>(take_word(rest)).value_or(0); ran_ns > 0) {
    thread.cpu_seconds = {ran_ns / 1e9};
    thread.queued_seconds = {parse_number<double>(take_word(rest)).value_or(Figure{}.value) / 1e9};
  }
  return thread;
}

void ThreadSurvey::compare_with_last(SeenThread& thread, double seconds) {
  const auto last = std::ranges::lower_bound(threads_, thread.tid, {}, &SeenThread::tid);
  const bool seen =
      last != threads_.end() && last->tid == thread.tid && last->start_ticks == thread.start_ticks;
  // The kernel adds a wait to its total only when that ends, so it can exceed the interval.
  const auto share = [&](Figure SeenThread::* total) {
    return Figure{
        std::min(((thread.*total).value - (seen ? (*last.*total).value : 0)) / seconds, 1.0)};
  };
  // An old thread that has only now joined the row did not spend its totals in this interval.
  if (seconds > 0 && (seen || least_age_seconds(thread) <= seconds)) {
    thread.running = share(&SeenThread::cpu_seconds);
    thread.queued = share(&SeenThread::queued_seconds);
  }
  if (seen && last->state == thread.state && thread.running.value == 0)
    thread.wait_function = last->wait_function;
  else if (thread.state != ThreadState::runnable)
    thread.wait_function = procfs_.wait_function(thread.tid);
}

void ThreadSurvey::look(Diagnostics& diagnostics) {
  const auto pids = members(diagnostics);
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> passed = now - std::exchange(looked_, now).value_or(now);
  std::vector<SeenThread> threads;
  for (const int pid : pids) {
    for (const int tid : procfs_.threads(pid)) {
      if (auto thread = read_thread(pid, tid)) {
        compare_with_last(*thread, passed.count());
        threads.push_back(std::move(*thread));
      }
    }
  }
  std::ranges::sort(threads, {}, &SeenThread::tid);
  threads_ = std::move(threads);
}

} // namespace ergon

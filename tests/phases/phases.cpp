// Spends a known time in one kind of phase, and prints what its own clocks and the kernel's own
// accounts say of it.
//
// Usage: phases spin|sleep|contend|io FOLDER. It prints "ready" and waits for a line, runs the
// phase in new threads, prints one line of JSON with their sums, and waits for the end of its
// input.

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <pthread.h>
#include <sched.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

constexpr double phase_seconds = 0.5;

struct Times {
  double wall = 0;
  double cpu = 0;
  double runnable = 0;
};

double seconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

double seconds_runnable() {
  double running_ns = 0;
  double waiting_ns = 0;
  std::ifstream{"/proc/thread-self/schedstat"} >> running_ns >> waiting_ns;
  return waiting_ns / 1e9;
}

void write_through(int file) {
  static const std::vector<char> block(1 << 20, 'x');
  if (::pwrite(file, block.data(), block.size(), 0) < 0 || ::fdatasync(file) != 0)
    std::abort();
}

Times run_phase(const std::string& phase, const std::string& folder, double started) {
  ::pthread_setname_np(::pthread_self(), phase.c_str());
  const int file = phase == "io" ? ::open(folder.c_str(), O_TMPFILE | O_WRONLY, 0600) : -1;
  while (seconds_on(CLOCK_MONOTONIC) < started + phase_seconds) {
    if (phase == "sleep")
      ::usleep(50'000);
    else if (phase == "io")
      write_through(file);
  }
  const double runnable = seconds_runnable();
  return {seconds_on(CLOCK_MONOTONIC) - started, seconds_on(CLOCK_THREAD_CPUTIME_ID), runnable};
}

void keep_to_one_cpu() {
  cpu_set_t cpus{};
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

} // namespace

int main(int count, char** words) {
  if (count != 3)
    return 2;
  const std::string phase = words[1];
  std::string line;
  std::cout << "ready\n" << std::flush;
  std::getline(std::cin, line);
  keep_to_one_cpu();
  std::vector<Times> times(phase == "contend" ? 3 : 1);
  std::vector<std::thread> threads;
  threads.reserve(times.size());
  for (auto& own : times)
    threads.emplace_back(
        [&, started = seconds_on(CLOCK_MONOTONIC)] { own = run_phase(phase, words[2], started); });
  Times sum;
  for (std::size_t i = 0; i < times.size(); ++i) {
    threads[i].join();
    sum = {sum.wall + times[i].wall, sum.cpu + times[i].cpu, sum.runnable + times[i].runnable};
  }
  std::printf("{\"wall\":%f,\"cpu\":%f,\"runnable\":%f}\n", sum.wall, sum.cpu, sum.runnable);
  std::fflush(stdout);
  std::getline(std::cin, line);
}

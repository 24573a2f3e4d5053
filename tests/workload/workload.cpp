// A program whose cost is known. Its arguments are steps, which it takes in order:
//
//   spin MS              use this much CPU time
//   threads N MS         N threads each use this much
//   forks N MS           N children, one after another, each use this much
//   launch N PROGRAM MS  run `PROGRAM spin MS` N times, and print the CPU seconds of those runs
//   exec PROGRAM         become PROGRAM, with the remaining steps, from a second thread
//   child                leave the remaining steps to a child, and wait for it
//   orphan               leave the remaining steps to a child, and exit at once
//   faults N             touch N new pages
//   naps N               sleep N times, briefly
//   write FILE MB        write this much to storage
//   pin CPU              stay on this CPU
//   rename NAME          rename the main thread
//   name-thread NAME     start a thread of this name, which stays
//   crowd P T MIN MAX    make it P processes of T threads, each waking every MIN to MAX ms
//   ping-pong N          pass a byte N times between CPUs 0 and 1, and print the time of each
//   say TEXT             print a line
//   wait                 wait for a byte on standard input, or for its end
//   exit STATUS

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

using Steps = std::span<char*>;

char* take(Steps& steps) {
  auto* word = steps.front();
  steps = steps.subspan(1);
  return word;
}

int take_number(Steps& steps) {
  return std::stoi(take(steps));
}

void spin(int milliseconds) {
  const auto used_ns = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  const auto end_ns = used_ns() + milliseconds * 1'000'000L;
  volatile double sink = 1;
  while (used_ns() < end_ns)
    for (int i = 0; i < 5000; ++i)
      sink = sink * 1.000001;
}

void in_child(const std::function<void()>& work) {
  const int pid = ::fork();
  if (pid == 0) {
    work();
    ::_exit(0);
  }
  ::waitpid(pid, nullptr, 0);
}

void threads(Steps& steps) {
  std::vector<std::jthread> all(static_cast<std::size_t>(take_number(steps)));
  const int milliseconds = take_number(steps);
  for (auto& thread : all)
    thread = std::jthread{spin, milliseconds};
}

void forks(Steps& steps) {
  const int count = take_number(steps);
  const int milliseconds = take_number(steps);
  for (int i = 0; i < count; ++i)
    in_child([&] { spin(milliseconds); });
}

void launch(Steps& steps) {
  const int count = take_number(steps);
  const auto* program = take(steps);
  const auto* milliseconds = take(steps);
  for (int i = 0; i < count; ++i)
    in_child([&] { ::execl(program, program, "spin", milliseconds, nullptr); });
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  std::printf("%f\n", static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                          static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
}

void leave_to_child(bool wait) {
  const int pid = ::fork();
  if (pid == 0)
    return;
  if (wait)
    ::waitpid(pid, nullptr, 0);
  ::_exit(0);
}

void faults(Steps& steps) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  for (int left = take_number(steps); left > 0; --left) {
    void* memory = ::mmap(nullptr, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *static_cast<volatile char*>(memory) = 1;
    ::munmap(memory, page);
  }
}

void write_file(Steps& steps) {
  const int file = ::open(take(steps), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const std::string megabyte(1 << 20, 'x');
  for (int left = take_number(steps); left > 0; --left)
    if (::write(file, megabyte.data(), megabyte.size()) < 0)
      ::_exit(1);
  ::fsync(file);
}

[[noreturn]] void doze(int least_ms, int most_ms) {
  std::minstd_rand random{static_cast<unsigned>(::gettid())};
  random.discard(4);
  // The first nap is of any length, so that the threads do not wake in step.
  for (int floor_ms = 0;; floor_ms = least_ms) {
    if (most_ms > 0)
      ::usleep(std::uniform_int_distribution<unsigned>{
          static_cast<unsigned>(floor_ms) * 1000, static_cast<unsigned>(most_ms) * 1000}(random));
    else
      spin(1000);
  }
}

void crowd(Steps& steps) {
  const int processes = take_number(steps);
  const int threads_each = take_number(steps);
  const int least_ms = take_number(steps);
  const int most_ms = take_number(steps);
  const auto start_threads = [&] {
    for (int i = 1; i < threads_each; ++i)
      std::thread{doze, least_ms, most_ms}.detach();
  };
  for (int i = 1; i < processes; ++i) {
    if (::fork() != 0)
      continue;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    start_threads();
    doze(least_ms, most_ms);
  }
  start_threads();
}

void pin(int cpu) {
  cpu_set_t cpus{};
  CPU_SET(static_cast<std::size_t>(cpu), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

void ping_pong(Steps& steps) {
  const int laps = take_number(steps);
  std::array<int, 2> there{};
  std::array<int, 2> back{};
  if (::pipe(there.data()) != 0 || ::pipe(back.data()) != 0)
    ::_exit(1);
  const bool server = ::fork() == 0;
  pin(server ? 1 : 0);
  const auto start = std::chrono::steady_clock::now();
  char byte = 0;
  for (int lap = 0; lap < laps; ++lap)
    std::ignore = server ? ::read(there[0], &byte, 1) > 0 && ::write(back[1], &byte, 1) > 0
                         : ::write(there[1], &byte, 1) > 0 && ::read(back[0], &byte, 1) > 0;
  if (server)
    ::_exit(0);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  std::printf("\n%f usecs/op\n", taken.count() / laps);
}

const std::map<std::string, std::function<void(Steps&)>>& all_steps() {
  static const std::map<std::string, std::function<void(Steps&)>> steps{
      {"spin", [](Steps& rest) { spin(take_number(rest)); }},
      {"threads", threads},
      {"forks", forks},
      {"launch", launch},
      {"exec", [](Steps& rest) { std::jthread{[&] { ::execv(rest[0], rest.data()); }}; }},
      {"child", [](Steps&) { leave_to_child(true); }},
      {"orphan", [](Steps&) { leave_to_child(false); }},
      {"faults", faults},
      {"naps",
       [](Steps& rest) {
         for (int left = take_number(rest); left > 0; --left)
           ::usleep(200);
       }},
      {"write", write_file},
      {"pin", [](Steps& rest) { pin(take_number(rest)); }},
      {"rename", [](Steps& rest) { ::prctl(PR_SET_NAME, take(rest)); }},
      {"name-thread",
       [](Steps& rest) {
         std::thread thread{::pause};
         ::pthread_setname_np(thread.native_handle(), take(rest));
         thread.detach();
       }},
      {"crowd", crowd},
      {"ping-pong", ping_pong},
      {"say", [](Steps& rest) { std::puts(take(rest)); }},
      {"wait",
       [](Steps&) {
         char byte = 0;
         std::ignore = ::read(STDIN_FILENO, &byte, 1);
       }},
      {"exit", [](Steps& rest) { ::_exit(take_number(rest)); }}};
  return steps;
}

} // namespace

int main(int count, char** words) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  for (Steps steps{words + 1, words + count}; !steps.empty();)
    all_steps().at(take(steps))(steps);
}

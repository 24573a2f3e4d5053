// A program to record calls of. Its first argument names what it does. It keeps to C's library, so
// that the only instrumented functions are its own.

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <ergon/scope.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SEEN extern "C" [[gnu::noinline]]
#define UNSEEN [[gnu::no_instrument_function]] static

static volatile long sink = 0;
static char** words = nullptr;
static sigjmp_buf landing;

UNSEEN long read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

UNSEEN void burn_ms(long ms) {
  for (const long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1'000'000;
       read_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
    continue;
}

UNSEEN void in_thread(void* (*routine)(void*), int count = 1) {
  pthread_t threads[64];
  for (int i = 0; i < count; ++i)
    pthread_create(&threads[i], nullptr, routine, nullptr);
  for (int i = 0; i < count; ++i)
    pthread_join(threads[i], nullptr);
}

/// Unlike atoi, it is not a function that the C library's header has the compiler instrument.
UNSEEN int argument() {
  return static_cast<int>(strtol(words[2], nullptr, 10));
}

SEEN void leaf() {
  sink = sink + 1;
}

SEEN long fib(int n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

SEEN void run_fib() {
  const long start = read_ns(CLOCK_MONOTONIC);
  const long result = fib(argument());
  printf("%ld\n%ld ns\n", result, read_ns(CLOCK_MONOTONIC) - start);
}

namespace shapes {

template <class Number>
struct Square {
  [[gnu::noinline]] Number area(Number side) const { return side * side; }
};

inline void inlined() {
  leaf();
}

} // namespace shapes

SEEN void run_names() {
  sink = shapes::Square<long>{}.area(sink + 2);
  ERGON_SCOPE("a scope");
  shapes::inlined();
  shapes::inlined();
}

SEEN void spin(long ms) {
  burn_ms(ms);
}

SEEN void doze() {
  usleep(60'000);
}

/// Prints the nanoseconds that it sees each of the two take.
SEEN void run_times() {
  const long start = read_ns(CLOCK_MONOTONIC);
  spin(60);
  const long middle = read_ns(CLOCK_MONOTONIC);
  doze();
  printf("%ld %ld\n", middle - start, read_ns(CLOCK_MONOTONIC) - middle);
}

SEEN void* worker(void* /*unused*/) {
  fib(15);
  pthread_exit(nullptr);
}

SEEN void run_threads() {
  for (int round = 0; round < argument(); ++round)
    in_thread(worker, 8);
}

SEEN void* helper(void* /*unused*/) {
  leaf();
  return nullptr;
}

SEEN void middle() {
  leaf();
}

SEEN void chosen() {
  middle();
  in_thread(helper);
}

SEEN void run_roots() {
  middle();
  chosen();
  in_thread(helper, 2);
}

SEEN void in_child() {
  leaf();
}

SEEN int forks(int (*how)()) {
  return how();
}

SEEN void run_fork() {
  if (forks(fork) == 0) {
    in_child();
    return;
  }
  wait(nullptr);
  // This kind runs no fork handlers.
  if (forks(_Fork) == 0) {
    in_child();
    _exit(0);
  }
  wait(nullptr);
  leaf();
}

SEEN void* becomes(void* /*unused*/) {
  closefrom(3);
  execl(words[0], words[0], "fib", "1", nullptr);
  return nullptr;
}

SEEN void run_exec() {
  becomes(nullptr);
}

SEEN void run_exec_in_thread() {
  in_thread(becomes);
}

SEEN void ends() {
  spin(20);
  if (strcmp(words[2], "exit") == 0)
    exit(3);
  if (strcmp(words[2], "_exit") == 0)
    _exit(3);
  raise(argument());
}

SEEN void run_end() {
  ends();
}

/// Loads, calls, deletes and unloads each library.
SEEN void run_libraries() {
  for (char** path = words + 2; *path != nullptr; ++path) {
    void* library = dlopen(*path, RTLD_NOW);
    auto* plugin = reinterpret_cast<int (*)(int)>(dlsym(library, "plugin"));
    printf("%d %p\n", plugin(1), reinterpret_cast<void*>(plugin));
    unlink(*path);
    dlclose(library);
  }
}

SEEN void escapes(int levels, bool jump) {
  if (levels > 1)
    escapes(levels - 1, jump);
  else if (jump)
    siglongjmp(landing, 1);
  else if (sink >= 0)
    throw 1;
  sink = sink + 1;
}

/// Its frame is larger than those that were left.
SEEN void roomy() {
  char text[600];
  snprintf(text, sizeof text, "%ld", sink);
  sink = sink + static_cast<long>(strlen(text));
}

SEEN void run_throw() {
  for (int round = 0; round < 3; ++round) {
    try {
      escapes(3, false);
    } catch (int) {
      round == 0 ? leaf() : round == 1 ? roomy() : void();
    }
  }
}

SEEN void run_longjmp() {
  for (static int round = 0; round < 3; ++round) {
    if (sigsetjmp(landing, 1) == 0)
      escapes(3, true);
    else
      round == 0 ? leaf() : round == 1 ? roomy() : void();
  }
}

static volatile long handled = 0;

SEEN void in_handler() {
  handled = handled + 1;
}

SEEN void handler(int /*number*/) {
  in_handler();
  if (strcmp(words[2], "jump") == 0)
    siglongjmp(landing, 1);
}

/// Has a timer interrupt a stream of calls, and prints how many of each it made.
SEEN void run_signals() {
  char other_stack[1 << 16];
  const stack_t stack{.ss_sp = other_stack, .ss_flags = 0, .ss_size = sizeof other_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = strcmp(words[2], "stack") == 0 ? SA_ONSTACK : 0;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{{0, 50}, {0, 50}};
  if (sigsetjmp(landing, 1) == 0)
    setitimer(ITIMER_REAL, &often, nullptr);
  while (handled < 300)
    middle();
  signal(SIGALRM, SIG_IGN);
  printf("%ld %ld\n", handled, sink);
}

static ucontext_t contexts[2];

SEEN void coroutine() {
  for (;;) {
    leaf();
    swapcontext(&contexts[1], &contexts[0]);
  }
}

SEEN void resume() {
  swapcontext(&contexts[0], &contexts[1]);
}

SEEN void run_coroutine() {
  static char stack[1 << 16];
  getcontext(&contexts[1]);
  contexts[1].uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = sizeof stack};
  makecontext(&contexts[1], coroutine, 0);
  for (int round = 0; round < 5; ++round)
    resume();
}

SEEN void descend(long levels) {
  if (levels > 1)
    descend(levels - 1);
  sink = sink + 1;
}

SEEN void run_deep() {
  descend(argument());
  leaf();
}

/// Prints its pid. Then it makes the calls of fib(N) for each line N that it reads, and prints the
/// result and errno.
SEEN void run_lines() {
  printf("%d\n", getpid());
  fflush(stdout);
  for (int n = 0; scanf("%d", &n) == 1; fflush(stdout)) {
    errno = 77;
    const long result = fib(n);
    printf("%ld %d\n", result, errno);
  }
}

int main(int /*count*/, char** arguments) {
  words = arguments;
  const struct {
    const char* name;
    void (*run)();
  } jobs[] = {{"fib", run_fib},         {"names", run_names},
              {"times", run_times},     {"threads", run_threads},
              {"roots", run_roots},     {"fork", run_fork},
              {"exec", run_exec},       {"exec-in-thread", run_exec_in_thread},
              {"end", run_end},         {"libraries", run_libraries},
              {"throw", run_throw},     {"longjmp", run_longjmp},
              {"signals", run_signals}, {"coroutine", run_coroutine},
              {"deep", run_deep},       {"lines", run_lines}};
  for (const auto& job : jobs)
    if (strcmp(job.name, words[1]) == 0)
      job.run();
}

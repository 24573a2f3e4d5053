// Performs the steps on its command line, each a word and its argument, which is mostly a CPU time
// in milliseconds. Tests know the stacks that each step has.

#include "burn.hpp"

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <exception>
#include <fcntl.h>
#include <pthread.h>
#include <string_view>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Unlike noinline, this also keeps functions with the same code apart.
#ifdef __clang__
#define OWN_FRAME [[gnu::noinline]]
#else
#define OWN_FRAME [[gnu::noipa]]
#endif

namespace known {

template <int Percent>
OWN_FRAME void share() {
  burn(Percent);
}

OWN_FRAME void shares(double ms) {
  for (int round = 0; round < ms / 100; ++round) {
    share<50>();
    share<30>();
    share<20>();
  }
}

} // namespace known

extern "C" {

OWN_FRAME void spin(double ms) {
  burn(ms);
}

OWN_FRAME void descend(int depth) {
  depth > 1 ? descend(depth - 1) : spin(60);
}

OWN_FRAME void large_frame(double ms) {
  std::array<char, 100 << 10> room;
  asm volatile("" : : "r"(room.data()) : "memory");
  spin(ms);
}

/// Its frame's address is an expression in the unwind tables.
OWN_FRAME void realigned(double ms) {
  alignas(256) std::array<char, 256> room;
  asm volatile(""
               :
               : "r"(room.data()), "r"(__builtin_alloca(static_cast<unsigned>(ms)))
               : "memory");
  spin(ms);
}

volatile std::sig_atomic_t handler_ms = 0;

OWN_FRAME void on_alarm(int /*signal*/) {
  spin(handler_ms);
  handler_ms = 0;
}

OWN_FRAME void interrupted(double ms) {
  handler_ms = static_cast<int>(ms);
  std::signal(SIGALRM, on_alarm);
  ::ualarm(2000, 0);
  while (handler_ms != 0)
    continue;
}

OWN_FRAME void read_clock(double ms) {
  timespec now{};
  for (const auto end = thread_ms() + ms; thread_ms() < end;)
    for (int turn = 0; turn < 10'000; ++turn)
      ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

OWN_FRAME long fib(int n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

OWN_FRAME void repeat_fib(int times) {
  for (int turn = 0; turn < times; ++turn)
    if (fib(33) != 3'524'578)
      std::abort();
}

OWN_FRAME void thrower(double ms) {
  spin(ms);
  throw std::exception{};
}

OWN_FRAME void catcher(double ms) {
  try {
    thrower(ms);
  } catch (const std::exception&) {
    spin(ms);
  }
}

std::jmp_buf landing;

OWN_FRAME void jumper(double ms) {
  spin(ms);
  std::longjmp(landing, 1); // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
}

OWN_FRAME void lander(double ms) {
  if (setjmp(landing) == 0) // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    jumper(ms);
  spin(ms);
}

OWN_FRAME void leave_at_once(double ms) {
  spin(ms);
  ::_exit(3);
}

OWN_FRAME void crash(double ms) {
  spin(ms);
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

OWN_FRAME void read_zeros(double ms) {
  static std::array<char, 1 << 20> zeros;
  const int file = ::open("/dev/zero", O_RDONLY);
  for (const auto end = thread_ms() + ms;
       thread_ms() < end && ::read(file, zeros.data(), zeros.size()) > 0;)
    continue;
}

OWN_FRAME void use_library(const char* path) {
  void* library = ::dlopen(path, RTLD_NOW);
  if (library == nullptr)
    std::abort();
  reinterpret_cast<void (*)(double)>(::dlsym(library, "enter"))(80);
  ::dlclose(library);
}

OWN_FRAME void* in_thread(void* /*nothing*/) {
  ::pthread_setname_np(::pthread_self(), "spinner");
  spin(20);
  return nullptr;
}

OWN_FRAME void start_threads(int count) {
  static std::array<pthread_t, 4096> threads;
  for (int i = 0; i < count; ++i)
    ::pthread_create(&threads.at(i), nullptr, in_thread, nullptr);
  for (int i = 0; i < count; ++i)
    ::pthread_join(threads.at(i), nullptr);
}

OWN_FRAME void in_child(double ms) {
  if (::fork() == 0) {
    spin(ms);
    ::_exit(0);
  }
  ::wait(nullptr);
}

// push rbp; mov rbp, rsp; L: dec rdi; jnz L; pop rbp; ret
constexpr std::string_view framed_loop = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
// push rbp; xor ebp, ebp; L: dec rdi; jnz L; pop rbp; ret
constexpr std::string_view frameless_loop = "\x55\x31\xed\x48\xff\xcf\x75\xfb\x5d\xc3";

OWN_FRAME void run_generated(void* code) {
  for (const auto end = thread_ms() + 100; thread_ms() < end;)
    reinterpret_cast<void (*)(long)>(code)(1'000'000);
}

} // extern "C"

namespace {

void write_perf_map(const void* code) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/tmp/perf-%d.map", ::getpid());
  if (auto* map = std::fopen(path.data(), "w")) {
    std::fprintf(map, "%p %zx from map\n", code, framed_loop.size());
    std::fclose(map);
  }
}

void write_jitdump(const void* code) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "jit-%d.dump", ::getpid());
  const auto address = reinterpret_cast<std::uint64_t>(code);
  const struct {
    std::array<std::uint32_t, 10> header{0x4A695444, 1, 40, 62};
    std::array<std::uint32_t, 6> prefix{0, 72};
    std::array<std::uint64_t, 4> load;
    std::array<char, 16> name{"from dump"};
  } dump{.load = {address, address, framed_loop.size(), 1}};
  const int file = ::open(path.data(), O_CREAT | O_RDWR, 0644);
  if (::mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED ||
      ::write(file, &dump, sizeof dump) < 0)
    std::abort();
}

void* generated = nullptr;

void generate(std::string_view naming) {
  const auto loop = naming == "frameless" ? frameless_loop : framed_loop;
  generated = ::mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(generated, loop.data(), loop.size());
  ::mprotect(generated, 4096, PROT_READ | PROT_EXEC);
  if (naming == "map")
    write_perf_map(generated);
  if (naming == "dump")
    write_jitdump(generated);
  run_generated(generated);
}

int whole(const char* number) {
  return static_cast<int>(std::strtol(number, nullptr, 10));
}

struct Step {
  std::string_view word;
  void (*timed)(double ms) = nullptr;
  void (*other)(const char* argument) = nullptr;
};

constexpr auto steps = std::to_array<Step>({
    {"spin", spin},
    {"shares", known::shares},
    {"large", large_frame},
    {"realigned", realigned},
    {"signal", interrupted},
    {"clock", read_clock},
    {"throw", catcher},
    {"jump", lander},
    {"exit", leave_at_once},
    {"crash", crash},
    {"zeros", read_zeros},
    {"child", in_child},
    {"library", nullptr, use_library},
    {"depth", nullptr, [](const char* depth) { descend(whole(depth)); }},
    {"threads", nullptr, [](const char* count) { start_threads(whole(count)); }},
    {"generate", nullptr, [](const char* naming) { generate(naming); }},
    {"name", nullptr, [](const char* /*how*/) { write_perf_map(generated); }},
    {"sleep", nullptr, [](const char* ms) { ::usleep(whole(ms) * 1000); }},
    {"fib", nullptr, [](const char* times) { repeat_fib(whole(times)); }},
    {"exec", nullptr, [](const char* path) { ::execl(path, path, "realigned", "40", nullptr); }},
    {"wait", nullptr,
     [](const char* saying) {
       std::puts(saying);
       std::fflush(stdout);
       std::getchar();
     }},
});

} // namespace

int main(int count, char** words) {
  for (int i = 1; i + 1 < count; i += 2)
    for (const auto& step : steps)
      if (step.word == words[i])
        step.timed != nullptr ? step.timed(whole(words[i + 1])) : step.other(words[i + 1]);
}

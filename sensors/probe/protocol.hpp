#pragma once

// What the probe and the recorder share. All the processes of a program map one Arena, which they
// get from the recorder's socket. Any of them may be killed between two instructions, so nothing
// here is a lock. The recorder trusts no byte of it.

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

namespace ergon::probe {

/// Holds the socket's abstract name and then the password, both of `word_bytes`. The digit is the
/// version of all that is in this file.
inline constexpr const char* address_variable = "ERGON_PROBE_1";
inline constexpr std::size_t word_bytes = 32;

[[nodiscard]] inline sockaddr_un socket_address(const char* name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  __builtin_memcpy(&address.sun_path[1], name, word_bytes);
  return address;
}

inline constexpr unsigned address_bytes = sizeof(sa_family_t) + 1 + word_bytes;

inline constexpr unsigned name_bits = 20;
inline constexpr std::uint32_t most_names = 1U << name_bits;
inline constexpr std::uint32_t most_chunks = 16384;
inline constexpr std::uint32_t most_streams = 12288;
inline constexpr std::uint32_t most_depth = 1U << 18;
inline constexpr std::size_t most_scope_bytes = 1000;

/// An event is a word: the low bits of a time stamp, and below them a code. That is the name of
/// what is entered, or `exit_code` plus the number of calls that stay open. In CPU time a second
/// word follows, with the thread's CPU clock.
inline constexpr unsigned code_bits = name_bits + 1;
inline constexpr std::uint32_t exit_code = most_names;

/// A name is a position in `Arena::names`. The first two are never given out.
inline constexpr std::uint32_t waiting_name = 0;  ///< The probe waited for the recorder.
inline constexpr std::uint32_t overflow_name = 1; ///< There is no room for another name.

enum class NameKind : std::uint64_t { none, function, file, scope };

/// For a function, `high` is its file's name and `low` its offset there. Otherwise they are a hash
/// and the position of a text. That of a file is a FileMark and then its path.
struct NameKey {
  NameKind kind : 2;
  std::uint64_t high : 22;
  std::uint64_t low : 40;
};

/// Tells a file from another that has had its path. It is in hexadecimal.
using FileMark = std::array<char, 16>;

[[nodiscard]] inline FileMark mark_of(const struct stat& file) {
  auto mix = (file.st_ino * 0x9e3779b97f4a7c15U) ^
             static_cast<std::uint64_t>(file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec);
  FileMark mark{};
  for (auto& digit : mark) {
    digit = "0123456789abcdef"[mix & 15];
    mix >>= 4;
  }
  return mark;
}

enum class Verdict : std::uint32_t { unknown, skip, keep, root };

struct Name {
  std::atomic<std::uint64_t> key;
  std::atomic<std::uint32_t> verdict; ///< The recorder's answer. For a file it means "opened".
};

/// A stretch of one thread's events.
struct Chunk {
  std::atomic<std::uint32_t> used;
  std::atomic<std::uint32_t> next; ///< The following chunk plus 1, once this one is full.
  alignas(64) std::array<std::atomic<std::uint64_t>, 2040> words;
};

/// One thread, for as long as it runs one program.
struct alignas(64) Stream {
  /// The thread holds this robust mutex and nobody else takes it. The kernel marks it when the
  /// thread ends or execs, for whatever reason.
  pthread_mutex_t life;
  std::atomic<std::uint32_t> first; ///< The first chunk plus 1, once the rest is filled in.
  std::atomic<int> pid;
  std::atomic<int> tid;
  std::atomic<std::uint64_t> pid_namespace;
  std::atomic<std::uint64_t> begin_stamp;
  std::atomic<std::uint64_t> end_stamp; ///< Set if the thread sees its end coming.
  std::atomic<std::int64_t> end_cpu_ns;
  std::array<char, 16> name;
};

/// Says which of some things are taken. The probe takes them and the recorder gives them back.
template <std::size_t Count>
using Taken = std::array<std::atomic<std::uint64_t>, Count / 64>;

struct Rules {
  bool cycle_stamps = false; ///< Stamps are the time stamp counter's, and not CLOCK_MONOTONIC.
  bool cpu_time = false;
  bool asks = false; ///< Each function and scope needs a verdict.
  bool rooted = false;
  bool spawned = false;
  std::uint32_t depth = most_depth;
};

enum class Count : std::uint8_t { lost, too_deep, repaired, unmatched };

struct Arena {
  Rules rules;
  std::atomic<bool> closed;
  std::atomic<std::uint32_t> life; ///< A robust futex, which the kernel marks if the recorder dies.
  std::atomic<std::uint32_t> text_used;

  /// What one call costs in thousandths of a stamp: between its two stamps, and in all.
  std::atomic<std::uint64_t> cost_inside;
  std::atomic<std::uint64_t> cost_whole;

  alignas(64) std::array<std::atomic<std::uint64_t>, 4> counts;
  alignas(64) std::atomic<std::uint32_t> bell; ///< The recorder sleeps on it while it is 0.
  std::array<std::atomic<std::uint32_t>, 64> questions; ///< Names that wait for a verdict.

  /// Threads take chunks while the first is behind the second, and else sleep on the second.
  alignas(64) std::atomic<std::uint32_t> chunks_drawn;
  std::atomic<std::uint32_t> chunks_allowed;
  std::atomic<std::uint32_t> sleepers;

  alignas(64) Taken<most_chunks> chunks_taken;
  Taken<most_streams> streams_taken;
  std::array<Stream, most_streams> streams;
  std::array<Name, most_names> names;
  std::array<char, 16 << 20> text;
  alignas(4096) std::array<Chunk, most_chunks> chunks;
};

[[nodiscard]] inline std::int64_t clock_ns(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

[[nodiscard]] [[gnu::always_inline]] inline std::uint64_t read_stamp([[maybe_unused]] bool cycles) {
#ifdef __x86_64__
  if (cycles) [[likely]]
    return __builtin_ia32_rdtsc();
#endif
  return static_cast<std::uint64_t>(clock_ns(CLOCK_MONOTONIC));
}

inline void sleep_while(const std::atomic<std::uint32_t>& word, std::uint32_t value, long ms) {
  const timespec limit{.tv_nsec = ms * 1'000'000};
  ::syscall(SYS_futex, &word, FUTEX_WAIT, value, &limit);
}

inline void wake_all(const std::atomic<std::uint32_t>& word) {
  ::syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

inline void ring(Arena& arena) {
  if (arena.bell.exchange(1) == 0)
    wake_all(arena.bell);
}

[[nodiscard]] inline std::uint64_t own_pid_namespace() {
  struct stat file{};
  return ::stat("/proc/self/ns/pid", &file) == 0 ? file.st_ino : 0;
}

} // namespace ergon::probe

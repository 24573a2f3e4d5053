#pragma once

#include <ergon/sensors/probe/protocol.hpp>

#include <csignal>

namespace ergon::probe {

using Address = std::uintptr_t;

/// A name, with its verdict in the bits above it.
using Identity = std::uint32_t;

[[nodiscard]] constexpr Identity identity_of(std::uint32_t name, Verdict verdict) {
  return name | static_cast<std::uint32_t>(verdict) << name_bits;
}

/// What a hook is told, and where it was called from.
struct Call {
  Address function = 0; ///< Or a scope's name.
  Address site = 0;     ///< Where the function returns to. Inlined ones give their host's.
  Address stack = 0;    ///< The function's stack pointer.
  Address hook = 0;     ///< Where the hook returns to.
};

/// An open call, recorded or not. A scope has the place of the function that it is in.
struct OpenCall {
  Call call;
  std::uint64_t hooks = 0; ///< A Bloom filter of `hook`, over the calls that share this frame.
  std::uint32_t depth = 0; ///< How many recorded calls are open, with this one.
  bool beneath_root = false;
};

struct Moment {
  std::uint64_t stamp = 0;
  std::int64_t cpu_ns = 0;
};

/// An event of a signal handler that has interrupted a hook. That hook records it afterwards.
struct Deferred {
  Call call;
  Moment moment;
  Identity identity = 0; ///< 0 for an exit.
};

/// Code that is mapped from a file.
struct Mapping {
  Address begin = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::uint32_t file = 0;
  std::uint32_t generation = 0;
};

/// The large parts of a thread's state. Only the pages that it touches take memory.
struct Workspace {
  std::array<Mapping, 32> mappings;
  std::size_t mappings_made;
  std::array<OpenCall, most_depth> calls; ///< The first stands for the thread itself.
  std::array<char, PATH_MAX + 256> line;
  std::array<char, 4096> block;
  std::array<Deferred, 1U << 16> deferred;
};

struct Thread {
  Address busy = 0; ///< The stack pointer of the hook that is at work.
  std::atomic<std::uint64_t> deferred = 0;
  std::uint64_t epoch = UINT64_MAX; ///< Equals the process's while the hooks have all they need.
  OpenCall* top = nullptr;
  OpenCall* last = nullptr;
  Chunk* chunk = nullptr;
  Workspace* workspace = nullptr;
  Stream* stream = nullptr;
  std::uint64_t stream_epoch = 0;
  std::uint64_t too_deep = 0; ///< Open calls past `last`.
  bool shielded = false;
  bool spawned_by_root = false;
  bool refused = false; ///< There was no room for it.
};

extern constinit thread_local Thread this_thread;

/// While one lives, the probe may call libc: no signal handler runs, the thread is not cancelled,
/// hooks in functions that replace libc's do nothing, and errno is put back afterwards.
class Shield {
public:
  Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield();

private:
  sigset_t signals_{};
  std::uint64_t epoch_ = 0;
  int cancel_state_ = 0;
  int error_number_;
  bool nested_;
};

} // namespace ergon::probe

#pragma once

#include <atomic>
#include <cstdint>
#include <pthread.h>

namespace ergon {

/// Grows by one in the child of each fork. Unlike getpid, it makes no system call.
[[nodiscard]] inline std::uint64_t forks_so_far() {
  static std::atomic<std::uint64_t> forks = 0;
  [[maybe_unused]] static const int watching = ::pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

} // namespace ergon

#pragma once

#include <ctime>

inline double thread_ms() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// Spends CPU time in the function that it is written in.
[[gnu::always_inline]] inline void burn(double ms) {
  for (const auto end = thread_ms() + ms; thread_ms() < end;)
    for (int turn = 0; turn < 400'000; ++turn)
      asm volatile("");
}

#pragma once

#include <ergon/bus/scheduling.hpp>

namespace ergon {

/// Returns the state that the kernel means by a letter, in /proc and in its traces.
[[nodiscard]] constexpr ThreadState state_of_letter(char letter) {
  switch (letter) {
  case 'R': return ThreadState::runnable;
  case '+': return ThreadState::preempted;
  case 'S': return ThreadState::sleeping;
  case 'D': return ThreadState::blocked;
  case 'I': return ThreadState::idle;
  case 'T': return ThreadState::stopped;
  case 't': return ThreadState::traced;
  case 'P': return ThreadState::parked;
  case 'X': return ThreadState::dead;
  case 'Z': return ThreadState::zombie;
  case 'x': return ThreadState::exited;
  default: return ThreadState::off_cpu;
  }
}

} // namespace ergon

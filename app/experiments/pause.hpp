#pragma once

#include <ergon/app/signals.hpp>

#include <chrono>

namespace ergon::app {

/// Waits this long. Returns a signal that asked Ergon to end, before or meanwhile, or else 0.
[[nodiscard]] int pause_for(std::chrono::nanoseconds time, Signals& signals);

} // namespace ergon::app

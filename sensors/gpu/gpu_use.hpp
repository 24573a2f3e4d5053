#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ergon {

/// How busy each process keeps one GPU at present.
struct GpuUse {
  std::map<int, double> share_of_pid; ///< 1 is one engine that is busy all the time.
  bool partial = false;               ///< Some processes could not be looked at.
};

/// Says who uses some GPUs. `sample` may block, returns one entry for each device, and throws an
/// Error if it cannot tell.
struct UseSource {
  std::vector<std::string> devices;
  std::function<std::vector<GpuUse>(double now_seconds)> sample;
};

} // namespace ergon

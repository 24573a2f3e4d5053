#pragma once

#include <ergon/bus/anomaly.hpp>

#include <string>

namespace ergon {

/// Where a part says what went wrong or what it assumed. Parts never print.
class Diagnostics {
public:
  virtual ~Diagnostics() = default;

  virtual void count(Anomaly anomaly, std::uint64_t times) = 0;

  /// Tells the user one sentence. A monitor passes on each distinct text only once.
  virtual void notice(const std::string& text) = 0;
};

} // namespace ergon

#pragma once

#include <string>
#include <vector>

namespace ergon {

/// One line of `ergon doctor`: whether something works here, and what would fix it.
struct Finding {
  std::string subject;
  bool works = false;
  std::string detail;
  std::vector<std::string> remedy; ///< Shell commands. Empty if none would help.
};

} // namespace ergon

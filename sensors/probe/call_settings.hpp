#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ergon {

/// Which calls the probe records. A pattern has the shell's wildcards, and is tried on a function's
/// whole name, on that without its parameters, and on that without template arguments too.
struct CallSettings {
  std::vector<std::string> roots; ///< If any, only these and the calls beneath them are recorded.
  bool spawned = false;           ///< A thread that is started beneath a root is beneath it too.
  std::vector<std::string> only;  ///< If any, other functions are left out, roots apart.
  std::vector<std::string> skip;  ///< Left out. What they call counts as their caller's.
  std::optional<std::uint32_t> depth; ///< How many recorded calls can be open in a thread.

  /// Reads the thread's CPU clock at each entry and exit, which costs a system call.
  bool cpu_time = false;

  /// libergon-probe.so. If empty, it is looked for near this program and where Ergon installs it.
  std::filesystem::path library;
};

} // namespace ergon

#pragma once

#include <ergon/sensors/symbols/elf_file.hpp>
#include <ergon/sensors/symbols/file_root.hpp>

#include <functional>

namespace ergon {

/// Where to look for the symbols that were stripped from a file.
struct DebugSearch {
  /// Each holds files by build id under .build-id, or by their program's folder.
  std::vector<std::filesystem::path> folders{"/usr/lib/debug"};

  /// Whether to ask the servers in DEBUGINFOD_URLS, which tells them what is being run.
  bool debuginfod = false;

  /// Ends a download once it returns true.
  std::function<bool()> cancelled;

  /// Hears the errno value if the servers fail, which is not the same as lacking a file.
  std::function<void(int)> on_failure;
};

/// Returns the debug file that belongs to `file`, which `root` has at `path`, or null. It looks
/// under that root and under our own, by build id and then by debug link, and takes only a file
/// whose build id or checksum matches.
[[nodiscard]] std::shared_ptr<ElfFile> find_debug_file(const ElfFile& file,
                                                       const std::filesystem::path& path,
                                                       const FileRoot& root,
                                                       const DebugSearch& search);

/// Throws an Error with the remedy unless debuginfod servers can be asked.
void require_debuginfod();

} // namespace ergon

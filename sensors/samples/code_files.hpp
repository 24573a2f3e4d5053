#pragma once

#include <ergon/sensors/samples/unwind_table.hpp>
#include <ergon/sensors/symbols/elf_symbols.hpp>

#include <map>

namespace ergon {

/// A file that sampled processes run. It is held open, so it can be deleted or replaced meanwhile.
/// libelf's handles are for one thread, so unwinding and naming each have their own.
struct CodeFile {
  std::string path;
  std::shared_ptr<const FileRoot> root;
  std::int64_t modified_ns = 0;
  std::shared_ptr<ElfFile> elf; ///< Null if the file was not to be had.

  // For the thread that unwinds.
  std::optional<UnwindTable> table;

  // For the thread that names.
  std::optional<ElfSymbols> symbols;
  std::unordered_map<std::uint64_t, SymbolId> names;

  /// Opens it once more. Returns null if it has been overwritten.
  [[nodiscard]] std::shared_ptr<ElfFile> reopen() const;
};

/// What the kernel says of a stretch of executable memory.
struct Mapped {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::string path;
  std::int64_t unix_ns = 0; ///< When this was so.
};

/// Finds the files behind mappings, and shares each among all processes that run it.
class CodeFiles {
public:
  /// Returns a process's view of the files, or null if it has ended.
  [[nodiscard]] std::shared_ptr<const FileRoot> root_of(int pid);

  /// Returns null for code that was generated at run time. `root` may be null or out of date.
  [[nodiscard]] std::shared_ptr<CodeFile> find(int pid, const Mapped& mapped,
                                               std::shared_ptr<const FileRoot>& root);

  /// Opens the very file that is mapped, and never another that has taken its place.
  [[nodiscard]] Descriptor open_mapped(int pid, const Mapped& mapped,
                                       std::shared_ptr<const FileRoot>& root);

  /// Closes files that nothing runs any more, once there are many.
  void forget_unused();

private:
  [[nodiscard]] std::shared_ptr<CodeFile> without_file(const std::string& path);

  std::shared_ptr<const FileRoot> own_root_ = std::make_shared<FileRoot>();
  std::map<std::array<std::uint64_t, 3>, std::weak_ptr<const FileRoot>> roots_;
  std::map<std::array<std::uint64_t, 4>, std::shared_ptr<CodeFile>> files_;
  std::map<std::string, std::shared_ptr<CodeFile>> missing_;
};

} // namespace ergon

#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/sensors/symbols/debug_files.hpp>
#include <ergon/sensors/symbols/go_table.hpp>

namespace ergon {

/// The functions of one ELF file, by address: from its symbol table, else from its debug file,
/// else those that it exports and those that Go's runtime knows. Loading reads whole tables, so
/// keep it away from ticks.
class ElfSymbols {
public:
  /// `file` may be null, and then nothing has a name. `root` has it at `path`.
  ElfSymbols(std::shared_ptr<ElfFile> file, std::string path, const FileRoot& root,
             const DebugSearch& search);

  /// Opens one of our own files.
  explicit ElfSymbols(const std::string& path, const DebugSearch& search = {});

  /// Returns the function that holds one of the file's addresses. One without a name is called
  /// after its file and its start, as in "python3.11+0x4fa2c0".
  [[nodiscard]] Symbol symbol_at(std::uint64_t address) const;

  [[nodiscard]] const std::shared_ptr<ElfFile>& file() const { return file_; }
  [[nodiscard]] const std::shared_ptr<ElfFile>& debug_file() const { return debug_file_; }

private:
  struct Function {
    std::uint64_t address = 0;
    std::uint64_t end = 0;
    const char* name = nullptr;
    bool local = false;
    bool stub = false;
  };

  void add_table(const ElfFile& from, unsigned type);
  void add_stubs();
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t start_by_unwind_table(std::uint64_t address) const;

  std::shared_ptr<ElfFile> file_;
  std::shared_ptr<ElfFile> debug_file_;
  std::string path_;
  std::vector<Function> functions_;
  ElfFile::Section unwind_index_;
  std::optional<GoTable> go_table_;
};

} // namespace ergon

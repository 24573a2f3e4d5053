#pragma once

#include <ergon/sensors/samples/unwind_rule.hpp>
#include <ergon/sensors/symbols/go_table.hpp>

#include <unordered_map>

struct Dwarf;
struct Dwarf_CFI_s;

namespace ergon {

/// One file's unwind rules. Working one out means running a program in the file's tables, which
/// takes most of an unwinder's time, so each is kept by its address.
class UnwindTable {
public:
  explicit UnwindTable(std::shared_ptr<ElfFile> file);
  UnwindTable(const UnwindTable&) = delete;
  UnwindTable& operator=(const UnwindTable&) = delete;
  ~UnwindTable();

  /// Loads libdw, or throws an Error with the remedy.
  static void require_library();

  /// Returns null for an address that the tables do not cover. The next call may free the rule.
  [[nodiscard]] const UnwindRule* rule_at(std::uint64_t address);

private:
  [[nodiscard]] std::optional<UnwindRule> work_out(std::uint64_t address);

  std::shared_ptr<ElfFile> file_;
  Dwarf_CFI_s* for_exceptions_ = nullptr;
  std::optional<Dwarf*> for_debuggers_;
  std::vector<ElfFile::Section> stubs_;
  std::optional<GoTable> go_table_;
  std::unordered_map<std::uint64_t, std::optional<UnwindRule>> rules_;
};

} // namespace ergon

#pragma once

#include <ergon/sensors/symbols/elf_file.hpp>

namespace ergon {

/// The table in which Go's runtime finds its own functions and their frames. Stripping leaves it
/// in place, and such a program has neither symbols nor unwind tables of the usual kind.
class GoTable {
public:
  struct Function {
    std::string_view name;
    bool outermost = false;

    /// How far the stack pointer has moved since the entry. None where stacks are switched.
    std::optional<std::uint32_t> frame_bytes;
  };

  /// A file without the table of Go 1.18 or later has no functions. It must outlive this.
  explicit GoTable(const ElfFile& file);

  /// `code_start` counts only if the table does not say where the code is.
  GoTable(std::string_view bytes, std::uint64_t code_start);

  [[nodiscard]] std::optional<Function> function_at(std::uint64_t address) const;

private:
  [[nodiscard]] std::optional<std::uint32_t> frame_bytes_at(std::uint32_t steps_offset,
                                                            std::uint64_t into_function) const;

  std::string_view names_;
  std::string_view steps_;
  std::string_view functions_;
  std::uint64_t count_ = 0;
  std::uint64_t code_start_ = 0;
  std::uint64_t instruction_bytes_ = 0;
  std::size_t flags_offset_ = 0;
};

} // namespace ergon

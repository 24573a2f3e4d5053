#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace ergon {

/// The kernel's functions by address.
class KernelSymbols {
public:
  /// Reads the text of /proc/kallsyms, where all addresses are 0 for those who may not see them.
  explicit KernelSymbols(std::istream& kallsyms);

  /// Returns the function that holds an address, or nothing.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;

  /// The bounds of the scheduler's own code. They are 0 if unknown.
  [[nodiscard]] std::uint64_t scheduler_start() const { return scheduler_start_; }
  [[nodiscard]] std::uint64_t scheduler_end() const { return scheduler_end_; }

private:
  struct Symbol {
    std::uint64_t address = 0;
    std::uint32_t name_start = 0;
    std::uint32_t name_size = 0;
  };

  std::vector<Symbol> symbols_;
  std::string names_;
  std::uint64_t scheduler_start_ = 0;
  std::uint64_t scheduler_end_ = 0;
};

/// Drops what the compiler adds to the name of a function's variant, such as ".constprop.0".
[[nodiscard]] std::string_view plain_function_name(std::string_view symbol);

} // namespace ergon

#pragma once

#include <ergon/sensors/samples/architecture.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace ergon {

/// The top of a thread's stack, as the kernel copied it.
struct StackCopy {
  std::uint64_t start = 0;
  std::string_view bytes;

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const;
};

/// One operation of a DWARF expression, with its operands.
struct Operation {
  std::uint8_t code = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

using Expression = std::vector<Operation>;

/// How to get from the registers at one instruction to those of the function's caller.
struct UnwindRule {
  struct Saved {
    unsigned number = 0;
    bool is_value = false; ///< The expression gives the register itself, and not where it is.
    Expression where;
  };

  Expression frame_address; ///< The stack pointer as it was before the call.
  std::vector<Saved> saved; ///< The other registers keep their values.
  unsigned return_address = 0;
  bool outermost = false;
  bool signal = false; ///< The caller was interrupted, and made no call.

  /// The rules for code without tables: after the usual prologue, and before any prologue.
  [[nodiscard]] static const UnwindRule& by_frame_pointer();
  [[nodiscard]] static const UnwindRule& at_entry();

  /// Returns false, and changes nothing, if the caller is beyond the copy or the rule is unusable.
  [[nodiscard]] bool apply(Registers& registers, const StackCopy& stack) const;
};

/// Returns an expression's result, or none if it is faulty or reads outside the copy.
[[nodiscard]] std::optional<std::uint64_t> evaluate(const Expression& expression,
                                                    const Registers& registers,
                                                    const StackCopy& stack,
                                                    std::uint64_t frame_address);

} // namespace ergon

#include <ergon/sensors/samples/unwind_rule.hpp>

#include <ergon/sensors/symbols/packed_numbers.hpp>

#include <dwarf.h>

namespace ergon {

namespace {

using Word = std::uint64_t;

constexpr Word word_bytes = sizeof(Word);

std::optional<Word> combine(std::uint8_t code, Word left, Word right) {
  const auto order = static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right);
  switch (code) {
  case DW_OP_plus: return left + right;
  case DW_OP_minus: return left - right;
  case DW_OP_mul: return left * right;
  case DW_OP_and: return left & right;
  case DW_OP_or: return left | right;
  case DW_OP_xor: return left ^ right;
  case DW_OP_shl: return right < 64 ? left << right : 0;
  case DW_OP_shr: return right < 64 ? left >> right : 0;
  case DW_OP_eq: return std::is_eq(order);
  case DW_OP_ne: return std::is_neq(order);
  case DW_OP_lt: return std::is_lt(order);
  case DW_OP_le: return std::is_lteq(order);
  case DW_OP_gt: return std::is_gt(order);
  case DW_OP_ge: return std::is_gteq(order);
  default: return std::nullopt;
  }
}

/// The stack machine, for the operations that compilers and assembly use in unwind tables.
class Evaluator {
public:
  Evaluator(const Registers& registers, const StackCopy& stack, Word frame_address)
      : registers_{registers}, stack_{stack}, frame_address_{frame_address} {}

  bool perform(const Operation& operation) {
    const auto [code, first, second] = operation;
    switch (code) {
    case DW_OP_call_frame_cfa: return push(frame_address_);
    case DW_OP_plus_uconst: return depth_ > 0 && push(pop() + first);
    case DW_OP_bregx: return push_register(first, second);
    case DW_OP_regx: return push_register(first, 0);
    case DW_OP_deref: return depth_ > 0 && push(stack_.word_at(pop()));
    case DW_OP_dup: return depth_ > 0 && push(values_[depth_ - 1]);
    case DW_OP_drop: return depth_ > 0 && (pop(), true);
    case DW_OP_stack_value:
    case DW_OP_nop: return true;
    default: break;
    }
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
      return push_register(code - Word{DW_OP_breg0}, first);
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
      return push(code - Word{DW_OP_lit0});
    if (code >= DW_OP_const1u && code <= DW_OP_consts)
      return push(first);
    if (depth_ < 2)
      return false;
    const auto right = pop();
    return push(combine(code, pop(), right));
  }

  [[nodiscard]] std::optional<Word> result() const {
    return depth_ > 0 ? std::optional{values_[depth_ - 1]} : std::nullopt;
  }

private:
  Word pop() { return values_[--depth_]; }

  bool push(std::optional<Word> value) {
    if (!value || depth_ == values_.size())
      return false;
    values_[depth_++] = *value;
    return true;
  }

  bool push_register(Word number, Word offset) {
    return number < architecture.perf_numbers.size() && push(registers_[number] + offset);
  }

  const Registers& registers_;
  const StackCopy& stack_;
  Word frame_address_;
  std::array<Word, 8> values_{};
  std::size_t depth_ = 0;
};

UnwindRule::Saved saved_below_frame(std::size_t number, Word bytes) {
  return {static_cast<unsigned>(number),
          false,
          {{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, Word{0} - bytes}}};
}

constexpr auto counter_number = static_cast<unsigned>(architecture.program_counter());

} // namespace

std::optional<Word> StackCopy::word_at(Word address) const {
  if (address - start >= bytes.size() || bytes.size() - (address - start) < word_bytes)
    return std::nullopt;
  return number_at<Word>(bytes, address - start);
}

std::optional<Word> evaluate(const Expression& expression, const Registers& registers,
                             const StackCopy& stack, Word frame_address) {
  Evaluator evaluator{registers, stack, frame_address};
  for (const auto& operation : expression)
    if (!evaluator.perform(operation))
      return std::nullopt;
  return evaluator.result();
}

const UnwindRule& UnwindRule::by_frame_pointer() {
  static const UnwindRule rule{{{DW_OP_bregx, architecture.frame_pointer, 2 * word_bytes}},
                               {saved_below_frame(architecture.frame_pointer, 2 * word_bytes),
                                saved_below_frame(counter_number, word_bytes)},
                               counter_number};
  return rule;
}

const UnwindRule& UnwindRule::at_entry() {
  static const UnwindRule pushed{{{DW_OP_bregx, architecture.stack_pointer, word_bytes}},
                                 {saved_below_frame(counter_number, word_bytes)},
                                 counter_number};
  static const UnwindRule linked{{{DW_OP_bregx, architecture.stack_pointer, 0}},
                                 {},
                                 static_cast<unsigned>(architecture.link_register)};
  return architecture.link_register < 0 ? pushed : linked;
}

bool UnwindRule::apply(Registers& registers, const StackCopy& stack) const {
  const auto frame = evaluate(frame_address, registers, stack, 0);
  if (!frame)
    return false;
  auto caller = registers;
  caller[architecture.stack_pointer] = *frame;
  for (const auto& [number, is_value, where] : saved) {
    auto value = evaluate(where, registers, stack, *frame);
    if (value && !is_value)
      value = stack.word_at(*value);
    // In an epilogue, tables still give the old place of a register that has been popped. That is
    // below the stack pointer and so not in the copy, but the register has its value back.
    if (value)
      caller[number] = *value;
    else if (number == return_address)
      return false;
  }
  caller[counter_number] = caller[return_address] & architecture.address_bits;
  registers = caller;
  return true;
}

} // namespace ergon

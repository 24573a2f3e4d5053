#include <ergon/sensors/samples/unwind_table.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>

#include <algorithm>
#include <dwarf.h>
#include <elfutils/libdw.h>

namespace ergon {

namespace {

struct Libdw {
  SharedLibrary library{"libdw.so.1"};
#define ERGON_LIBDW(name)                                                                          \
  decltype(dwarf_##name)* name = library.require<decltype(dwarf_##name)>("dwarf_" #name)
  ERGON_LIBDW(begin_elf);
  ERGON_LIBDW(end);
  ERGON_LIBDW(getcfi);
  ERGON_LIBDW(getcfi_elf);
  ERGON_LIBDW(cfi_end);
  ERGON_LIBDW(cfi_addrframe);
  ERGON_LIBDW(frame_info);
  ERGON_LIBDW(frame_cfa);
  ERGON_LIBDW(frame_register);
#undef ERGON_LIBDW
};

const Libdw& libdw() {
  static const Libdw functions;
  return functions;
}

Expression expression_of(const Dwarf_Op* operations, std::size_t count) {
  Expression expression;
  for (const auto& operation : std::span{operations, count})
    expression.push_back({operation.atom, operation.number, operation.number2});
  return expression;
}

std::optional<UnwindRule> rule_in(Dwarf_CFI* table, std::uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || libdw().cfi_addrframe(table, address, &frame) != 0)
    return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owned{frame, &std::free};
  UnwindRule rule;
  rule.return_address =
      static_cast<unsigned>(libdw().frame_info(frame, nullptr, nullptr, &rule.signal));
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (rule.return_address >= architecture.perf_numbers.size() ||
      libdw().frame_cfa(frame, &operations, &count) != 0)
    return std::nullopt;
  rule.frame_address = expression_of(operations, count);
  for (unsigned number = 0; number < architecture.perf_numbers.size(); ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (libdw().frame_register(frame, static_cast<int>(number), room.data(), &operations, &count) !=
        0)
      return std::nullopt;
    // With no operations, a null pointer means that the value is kept, and another that it is gone.
    if (count == 0) {
      rule.outermost = rule.outermost || (number == rule.return_address && operations != nullptr);
      continue;
    }
    const auto last = operations[count - 1].atom;
    rule.saved.push_back({number, last == DW_OP_stack_value || last == DW_OP_regx,
                          expression_of(operations, count)});
  }
  return rule;
}

/// Where there is a link register, Go's frame pointers do as well.
std::optional<UnwindRule> rule_for_go(const GoTable::Function& function) {
  if (function.outermost)
    return UnwindRule{.outermost = true};
  if (!function.frame_bytes || architecture.link_register >= 0)
    return std::nullopt;
  auto rule = *function.frame_bytes == 0 ? UnwindRule::at_entry() : UnwindRule::by_frame_pointer();
  rule.frame_address = {
      {DW_OP_bregx, architecture.stack_pointer, *function.frame_bytes + sizeof(std::uint64_t)}};
  return rule;
}

} // namespace

void UnwindTable::require_library() {
  try {
    libdw();
  } catch (const Error& error) {
    throw Error{std::string{"unwinding needs the package libdw1: "} + error.what()};
  }
}

UnwindTable::UnwindTable(std::shared_ptr<ElfFile> file)
    : file_{std::move(file)}, for_exceptions_{libdw().getcfi_elf(file_->handle())} {
  for (const auto* name : {".plt", ".plt.sec", ".plt.got"})
    stubs_.push_back(file_->section(name));
}

UnwindTable::~UnwindTable() {
  libdw().cfi_end(for_exceptions_);
  libdw().end(for_debuggers_.value_or(nullptr));
}

const UnwindRule* UnwindTable::rule_at(std::uint64_t address) {
  constexpr std::size_t most_rules = 100'000;
  auto known = rules_.find(address);
  if (known == rules_.end()) [[unlikely]] {
    if (rules_.size() == most_rules)
      rules_.clear();
    known = rules_.emplace(address, work_out(address)).first;
  }
  return known->second ? &*known->second : nullptr;
}

std::optional<UnwindRule> UnwindTable::work_out(std::uint64_t address) {
  if (auto rule = rule_in(for_exceptions_, address))
    return rule;
  // Some linkers describe no stubs, and the dynamic loader does not describe its entry point.
  if (std::ranges::any_of(stubs_, [&](const ElfFile::Section& stubs) {
        return address - stubs.address < stubs.bytes.size();
      }))
    return UnwindRule::at_entry();
  if (!go_table_)
    go_table_.emplace(*file_);
  if (const auto function = go_table_->function_at(address))
    return rule_for_go(*function);
  if (!for_debuggers_) {
    const bool present = !file_->section(".debug_frame").bytes.empty() ||
                         !file_->section(".zdebug_frame").bytes.empty();
    for_debuggers_ = present ? libdw().begin_elf(file_->handle(), DWARF_C_READ, nullptr) : nullptr;
  }
  if (auto rule = rule_in(libdw().getcfi(*for_debuggers_), address))
    return rule;
  constexpr std::uint64_t entry_bytes = 80;
  if (file_->entry_point() != 0 && address - file_->entry_point() < entry_bytes)
    return UnwindRule{.outermost = true};
  return std::nullopt;
}

} // namespace ergon

#include <ergon/sensors/sched/kernel_symbols.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>

namespace ergon {

std::string_view plain_function_name(std::string_view symbol) {
  return symbol.substr(0, symbol.find('.'));
}

KernelSymbols::KernelSymbols(std::istream& kallsyms) {
  for (std::string line; std::getline(kallsyms, line);) {
    std::string_view rest = line;
    const auto digits = take_until(rest, ' ');
    const auto type = take_until(rest, ' ');
    const auto name = plain_function_name(take_until(rest, '\t'));
    std::uint64_t address = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
    if (name == "__sched_text_start") {
      scheduler_start_ = address;
    } else if (name == "__sched_text_end") {
      scheduler_end_ = address;
    } else if (address != 0 && type.find_first_of("tTwW") == 0 && !name.starts_with("__pfx_")) {
      symbols_.push_back({address, static_cast<std::uint32_t>(names_.size()),
                          static_cast<std::uint32_t>(name.size())});
      names_ += name;
    }
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

std::string_view KernelSymbols::name_at(std::uint64_t address) const {
  // Further than this past a symbol lies a module that was loaded later.
  constexpr std::uint64_t longest_function = 128 << 10;
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (after == symbols_.begin() || address - after[-1].address > longest_function)
    return {};
  return std::string_view{names_}.substr(after[-1].name_start, after[-1].name_size);
}

} // namespace ergon

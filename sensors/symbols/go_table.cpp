#include <ergon/sensors/symbols/go_table.hpp>

#include <ergon/sensors/symbols/packed_numbers.hpp>

#include <algorithm>

namespace ergon {

// The layouts are those of pcHeader, functab and _func in Go's package runtime.

namespace {

std::string_view bytes_from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

std::string_view go_table_in(const ElfFile& file) {
  const auto fixed = file.section(".gopclntab").bytes;
  return fixed.empty() ? file.section(".data.rel.ro.gopclntab").bytes : fixed;
}

/// Returns 0, which ends a list of steps, once there is nothing left.
std::uint32_t take_go_number(std::string_view& rest) {
  std::uint32_t number = 0;
  for (unsigned shift = 0; shift < 32 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    number |= (byte & 0x7FU) << shift;
    if (byte < 0x80)
      break;
  }
  return number;
}

} // namespace

GoTable::GoTable(const ElfFile& file)
    : GoTable{go_table_in(file), file.address_of_section(".text")} {}

GoTable::GoTable(std::string_view bytes, std::uint64_t code_start) {
  constexpr std::uint32_t since_1_18 = 0xFFFFFFF0;
  constexpr std::uint32_t since_1_20 = 0xFFFFFFF1;
  const auto magic = number_at<std::uint32_t>(bytes, 0);
  if ((magic != since_1_18 && magic != since_1_20) || number_at<std::uint8_t>(bytes, 7) != 8)
    return;
  const auto word = [&](std::size_t index) { return number_at<std::uint64_t>(bytes, 8 * index); };
  names_ = bytes_from(bytes, word(4));
  steps_ = bytes_from(bytes, word(7));
  functions_ = bytes_from(bytes, word(8));
  count_ = std::min<std::uint64_t>(word(1), functions_.size() / 8);
  code_start_ = word(3) != 0 ? word(3) : code_start;
  instruction_bytes_ = number_at<std::uint8_t>(bytes, 6);
  flags_offset_ = magic == since_1_18 ? 37 : 41;
}

std::optional<GoTable::Function> GoTable::function_at(std::uint64_t address) const {
  // One more entry marks the end of the last function.
  const auto start_of = [&](std::uint64_t index) -> std::uint64_t {
    return number_at<std::uint32_t>(functions_, 8 * index);
  };
  const auto offset = address - code_start_;
  const auto after = first_failing(count_ + 1, [&](auto i) { return start_of(i) <= offset; });
  if (after == 0 || after > count_)
    return std::nullopt;
  const auto fields = bytes_from(functions_, number_at<std::uint32_t>(functions_, 8 * after - 4));
  constexpr std::size_t longest_name = 4096;
  const auto name = bytes_from(names_, number_at<std::uint32_t>(fields, 4)).substr(0, longest_name);
  enum Flag { top_frame = 1, writes_stack_pointer = 2 };
  const auto flags = number_at<std::uint8_t>(fields, flags_offset_);
  Function function{name.substr(0, name.find('\0')), (flags & top_frame) != 0};
  if ((flags & writes_stack_pointer) == 0)
    function.frame_bytes =
        frame_bytes_at(number_at<std::uint32_t>(fields, 16), offset - start_of(after - 1));
  return function;
}

/// Each step is a zigzag-coded change of the value, and the length of the code that has it.
std::optional<std::uint32_t> GoTable::frame_bytes_at(std::uint32_t steps_offset,
                                                     std::uint64_t into_function) const {
  constexpr std::size_t most_bytes = 64 << 10;
  auto rest = bytes_from(steps_, steps_offset).substr(0, steps_offset == 0 ? 0 : most_bytes);
  auto value = ~0U;
  for (std::uint64_t end = 0; !rest.empty();) {
    const auto change = take_go_number(rest);
    if (change == 0 && end != 0)
      break;
    value += (change >> 1) ^ (0U - (change & 1));
    end += take_go_number(rest) * instruction_bytes_;
    if (into_function < end)
      return value;
  }
  return std::nullopt;
}

} // namespace ergon

#pragma once

#include <array>
#include <cstdint>
#include <elf.h>
#include <span>

namespace ergon {

/// What unwinding needs to know of a processor. Registers go by their DWARF numbers.
struct Architecture {
  int elf_machine = EM_NONE;

  /// The number that perf gives each register. The last is the program counter.
  std::span<const std::uint8_t> perf_numbers;

  unsigned stack_pointer = 0;
  unsigned frame_pointer = 0; ///< It points at its caller's, and the return address follows that.

  /// Where a function finds its return address: that register, or else the top of the stack.
  int link_register = -1;

  std::uint64_t address_bits = ~0ULL; ///< Without those that sign a return address.

  [[nodiscard]] constexpr std::size_t program_counter() const { return perf_numbers.size() - 1; }

  [[nodiscard]] constexpr std::uint64_t perf_mask() const {
    std::uint64_t mask = 0;
    for (const auto number : perf_numbers)
      mask |= 1ULL << number;
    return mask;
  }
};

/// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15 and rip.
inline constexpr auto x86_64_perf_numbers =
    std::to_array<std::uint8_t>({0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8});

/// x0 to x30, sp and pc.
inline constexpr auto aarch64_perf_numbers =
    std::to_array<std::uint8_t>({0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32});

inline constexpr Architecture x86_64_architecture{EM_X86_64, x86_64_perf_numbers, 7, 6};
inline constexpr Architecture aarch64_architecture{EM_AARCH64, aarch64_perf_numbers, 31, 29,
                                                   30,         (1ULL << 48) - 1};

#if defined(__x86_64__)
inline constexpr Architecture architecture = x86_64_architecture;
#elif defined(__aarch64__)
inline constexpr Architecture architecture = aarch64_architecture;
#else
inline constexpr Architecture architecture;
#endif

using Registers = std::array<std::uint64_t, aarch64_perf_numbers.size()>;

} // namespace ergon

#pragma once

#include <ergon/bus/calls.hpp>

#include <bit>

namespace ergon {

/// Finds a call path by its caller's path and its own symbol, which is never 0. This is looked up
/// at every call, so it is one multiplication and mostly one load.
class PathIndex {
public:
  /// Returns 0 if there is no such path.
  [[nodiscard]] std::uint32_t find(std::uint32_t caller, SymbolId symbol) const {
    return slots_[position_of(key_of(caller, symbol))].path;
  }

  void add(std::uint32_t caller, SymbolId symbol, std::uint32_t path) {
    if (++size_ * slots_per_path() > slots_.size())
      for (const auto& slot : take_slots(2 * slots_.size()))
        if (slot.key != 0)
          slots_[position_of(slot.key)] = slot;
    const auto key = key_of(caller, symbol);
    slots_[position_of(key)] = {key, path};
  }

  /// Keeps room for as many paths as it had.
  void clear() {
    take_slots(std::bit_ceil(std::max(fewest_slots, size_ * slots_per_path())));
    size_ = 0;
  }

private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t path = 0;
  };

  static constexpr std::size_t fewest_slots = 64;

  static std::uint64_t key_of(std::uint32_t caller, SymbolId symbol) {
    return std::uint64_t{symbol} << 32 | caller;
  }

  /// A small table is kept sparse for speed, and a large one dense for memory.
  [[nodiscard]] std::size_t slots_per_path() const { return size_ < 8192 ? 4 : 2; }

  [[nodiscard]] std::size_t position_of(std::uint64_t key) const {
    auto position = key * 0x9e3779b97f4a7c15 >> shift_;
    while (slots_[position].key != key && slots_[position].key != 0) [[unlikely]]
      position = (position + 1) & (slots_.size() - 1);
    return position;
  }

  std::vector<Slot> take_slots(std::size_t new_size) {
    shift_ = 64 - std::countr_zero(new_size);
    return std::exchange(slots_, std::vector<Slot>(new_size));
  }

  std::vector<Slot> slots_{fewest_slots};
  int shift_ = 64 - std::countr_zero(fewest_slots);
  std::size_t size_ = 0;
};

} // namespace ergon

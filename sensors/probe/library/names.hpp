#pragma once

#include <ergon/sensors/probe/library/thread.hpp>

namespace ergon::probe {

/// The functions that this process has met, by address.
struct KnownFunctions {
  /// It is used atomically. Clang cannot initialise this many std::atomic as a constant.
  struct Entry {
    Address function;
    std::uint64_t value; ///< The generation, and below it the identity.
  };

  std::atomic<std::uint32_t> unloads; ///< Each may have left its addresses to other functions.
  std::array<Entry, 1U << 18> entries;

  [[nodiscard]] std::uint32_t generation() const {
    return unloads.load(std::memory_order_relaxed) + 1;
  }

  /// Neighbouring functions get neighbouring entries, and so share pages and cache lines.
  [[nodiscard]] Entry& entry(Address function, std::size_t step = 0) {
    return entries[(function / 16 + step) % entries.size()];
  }

  /// Returns 0 unless the entry knows this function.
  [[nodiscard]] Identity known(Entry& entry, Address function) const {
    const bool same = std::atomic_ref{entry.function}.load(std::memory_order_relaxed) == function;
    const auto value = std::atomic_ref{entry.value}.load(std::memory_order_relaxed);
    return same && value >> 32 == generation() ? static_cast<Identity>(value) : 0;
  }

  void set(Address function, Identity identity, std::uint32_t generation);
};

extern constinit KnownFunctions known_functions;

[[nodiscard]] Identity identify_function(Address function);
[[nodiscard]] Identity identify_scope(const char* name);

} // namespace ergon::probe

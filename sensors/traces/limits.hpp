#pragma once

#include <cstdint>
#include <string_view>

namespace ergon::traces {

/// No time is further from zero. The sum of two still fits.
inline constexpr std::int64_t latest_event_ns = 4'000'000'000'000'000'000;

/// The most that a trace may have of something that is kept in memory. docs/import.md lists them.
struct Limit {
  std::uint64_t most;
  std::string_view what;

  /// Throws an Error that names the limit if `amount` is past it.
  void check(std::uint64_t amount) const {
    if (amount > most) [[unlikely]]
      refuse();
  }

  [[noreturn]] void refuse() const;
};

namespace limits {

inline constexpr Limit threads{1'000'000, "threads"};
inline constexpr Limit names{2'000'000, "function names"};
inline constexpr Limit name_bytes{200'000'000, "bytes of function names"};
inline constexpr Limit wait_functions{100'000, "blocking functions"};
inline constexpr Limit paths{8'000'000, "call paths"};
inline constexpr Limit depth{100'000, "calls within one another"};
inline constexpr Limit weight{latest_event_ns, "samples, or nanoseconds in samples"};

} // namespace limits

} // namespace ergon::traces

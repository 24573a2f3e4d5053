#pragma once

#include <ergon/sensors/probe/protocol.hpp>

namespace ergon {

/// Turns the probe's stamps into Unix time, as of the last `synchronise`.
class StampClock {
public:
  explicit StampClock(bool cycles);

  /// Whether the kernel itself trusts the time stamp counter on all CPUs.
  [[nodiscard]] static bool cycles_usable();

  void synchronise();

  [[nodiscard]] std::uint64_t stamp() const { return latest_.stamp; }
  [[nodiscard]] std::int64_t now_ns() const { return latest_.ns; }
  [[nodiscard]] double ns_per_stamp() const { return static_cast<double>(scale_) / (1LL << 32); }

  /// Returns a time on the system's clock as it would be had that not been set since the start.
  [[nodiscard]] std::int64_t steadied(std::int64_t unix_ns) const;

  /// Takes an event, which has only the low bits of its stamp: those of about half an hour. All but
  /// some seconds of that count as past, since a stopped recorder finds old events.
  [[nodiscard]] std::int64_t ns_of_event(std::uint64_t word) const {
    __extension__ using Wide = __int128;
    constexpr std::int64_t most_ahead = std::int64_t{1} << 34;
    const auto last_word = ((latest_.stamp + most_ahead + 1) << probe::code_bits) - 1;
    const auto ahead =
        most_ahead - static_cast<std::int64_t>((last_word - word) >> probe::code_bits);
    return latest_.ns + static_cast<std::int64_t>(Wide{ahead} * scale_ >> 32);
  }

  [[nodiscard]] std::int64_t ns_of_stamp(std::uint64_t stamp) const {
    return ns_of_event(stamp << probe::code_bits);
  }

private:
  struct Reading {
    std::uint64_t stamp = 0;
    std::int64_t ns = 0;
  };

  [[nodiscard]] Reading read() const;

  bool cycles_;
  std::int64_t shift_ns_;
  Reading first_ = read();
  Reading latest_ = first_;
  std::int64_t scale_ = 1LL << 32; ///< Nanoseconds in 2^32 stamps.
};

} // namespace ergon

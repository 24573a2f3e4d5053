#pragma once

#include <ergon/bus/figure.hpp>

#include <array>

namespace ergon {

/// A running sum of figures. Two copies of it give the figure for the time between them, with the
/// marks of that time alone.
class Odometer {
public:
  void add(Figure step) {
    if (!step.known()) {
      ++unknown_steps_;
      return;
    }
    sum_ += step.value;
    for (unsigned bits = static_cast<unsigned>(step.marks), bit = 0; bits != 0; bits >>= 1, ++bit)
      marked_steps_[bit] += bits & 1;
  }

  /// Partial if some steps were unknown, and unknown if the others then add up to nothing.
  [[nodiscard]] Figure since(const Odometer& earlier) const {
    Figure figure{sum_ - earlier.sum_};
    if (marked_steps_ != earlier.marked_steps_)
      for (unsigned bit = 0; bit < marked_steps_.size(); ++bit)
        if (marked_steps_[bit] != earlier.marked_steps_[bit])
          figure.marks |= static_cast<Mark>(1U << bit);
    if (unknown_steps_ == earlier.unknown_steps_)
      return figure;
    return figure.value == 0 ? Figure{} : Figure{figure.value, figure.marks | Mark::partial};
  }

private:
  double sum_ = 0;
  std::uint32_t unknown_steps_ = 0;
  std::array<std::uint32_t, 8 * sizeof(Mark)> marked_steps_{};
};

inline constexpr std::size_t most_region_events = 16;

/// All that a thread or a process has used so far.
struct Odometers {
  Odometer cpu_seconds;
  Odometer joules;
  std::array<Odometer, most_region_events> counts; ///< In the order of the events.
};

} // namespace ergon

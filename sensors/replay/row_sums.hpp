#pragma once

#include <ergon/bus/frame.hpp>

namespace ergon::replay {

/// Adds to a figure that is unknown until it has a part.
inline void add_part(Figure& sum, Figure part) {
  if (!part.known()) {
    sum.marks |= Mark::partial;
    return;
  }
  sum.value = sum.known() ? sum.value + part.value : part.value;
  sum.marks |= part.marks;
}

/// Returns what is left of a whole without a part, but not less than nothing.
[[nodiscard]] Figure remainder_of(Figure whole, Figure part);

/// Throws an Error if a frame of this size would not be reasonable to make.
void check_frame_size(std::size_t rows, std::size_t columns);

/// Sums the targets of frames, leaving out each cgroup whose ancestor is a target too.
class TargetSum {
public:
  void set_rows(const RowsPtr& rows);

  /// It is partial if some targets' figures are unknown, and 0 if there are no targets.
  [[nodiscard]] Figure of(std::span<const Figure> figures) const;

private:
  RowsPtr rows_;
  std::vector<std::size_t> counted_;
};

} // namespace ergon::replay

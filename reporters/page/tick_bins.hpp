#pragma once

#include <ergon/bus/frame_sum.hpp>

namespace ergon::page {

/// Keeps any number of frames in bounded memory, by joining neighbours into longer ones.
class TickBins {
public:
  /// `most_figures` bounds all bins together, and a list of rows counts as five columns.
  TickBins(std::size_t most_bins, std::size_t most_figures)
      : most_bins_{most_bins}, most_figures_{most_figures} {}

  void add(Frame frame);

  /// Ends the last bin, and returns at most `most_bins`, which is at least 1.
  [[nodiscard]] const std::vector<Frame>& finish(std::size_t most_bins);

  /// The last bin may have fewer.
  [[nodiscard]] std::size_t frames_in_bin() const { return frames_in_bin_; }

private:
  void keep(Frame bin);
  void halve();

  std::size_t most_bins_;
  std::size_t most_figures_;
  std::vector<Frame> bins_;
  std::size_t figures_ = 0;
  std::size_t frames_in_bin_ = 1;
  FrameSum open_;
  std::size_t frames_in_open_ = 0;
};

} // namespace ergon::page

#include <ergon/reporters/page/tick_bins.hpp>

namespace ergon::page {

void TickBins::add(Frame frame) {
  if (frames_in_bin_ > 1) {
    open_.add(frame);
    if (++frames_in_open_ < frames_in_bin_)
      return;
    frame = std::exchange(open_, FrameSum{}).result();
    frames_in_open_ = 0;
  }
  keep(std::move(frame));
  // An even number, so that all bins stay alike.
  if (bins_.size() % 2 == 0 && (bins_.size() > most_bins_ || figures_ > most_figures_))
    halve();
}

const std::vector<Frame>& TickBins::finish(std::size_t most_bins) {
  if (std::exchange(frames_in_open_, 0) > 0)
    keep(open_.result());
  while (bins_.size() > most_bins)
    halve();
  return bins_;
}

void TickBins::keep(Frame bin) {
  constexpr std::size_t figures_in_row = 5;
  const bool shared = !bins_.empty() && bins_.back().shared_rows() == bin.shared_rows();
  figures_ += bin.rows().size() * (bin.series().size() + (shared ? 0 : figures_in_row));
  bins_.push_back(std::move(bin));
}

void TickBins::halve() {
  auto old = std::exchange(bins_, {});
  figures_ = 0;
  frames_in_bin_ *= 2;
  for (std::size_t first = 0; first < old.size(); first += 2) {
    FrameSum pair;
    for (auto bin = first; bin < std::min(first + 2, old.size()); ++bin)
      pair.add(std::exchange(old[bin], {}));
    keep(pair.result());
  }
}

} // namespace ergon::page

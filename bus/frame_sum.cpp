#include <ergon/bus/frame_sum.hpp>

#include <algorithm>

namespace ergon {

void derive(Frame& frame) {
  for (auto& [column, figures] : frame.series())
    if (column->derivation)
      column->derivation->evaluate(frame, figures);
}

void FrameSum::Cell::add(Figure next, Total total, double next_seconds) {
  seconds += next_seconds;
  figure.marks |= next.marks;
  auto& value = figure.value;
  if (!figure.known() || total == Total::last)
    value = next.value;
  else if (total == Total::sum)
    value += next.value;
  else if (total == Total::min)
    value = std::min(value, next.value);
  else if (total == Total::max)
    value = std::max(value, next.value);
  else if (seconds > 0)
    value += (next.value - value) * next_seconds / seconds;
}

void FrameSum::place_rows(const RowsPtr& rows) {
  static const Row more{Kind::other, "[more]"};
  placed_rows_ = rows;
  places_.clear();
  placed_in_more_ = 0;
  for (const auto& row : *rows) {
    auto place = row_positions_.find({row.kind, row.name});
    if (place == row_positions_.end()) {
      const bool full = rows_.size() >= row_limit_;
      const auto& kept = full ? more : row;
      placed_in_more_ += full ? 1 : 0;
      place = row_positions_.try_emplace({kept.kind, kept.name}, rows_.size()).first;
      if (place->second == rows_.size())
        rows_.push_back(kept);
    } else {
      rows_[place->second].labels = row.labels;
    }
    places_.push_back(place->second);
  }
}

FrameSum::Sum& FrameSum::sum_for(const ColumnPtr& column, std::size_t likely_position,
                                 std::size_t older_rows) {
  if (likely_position < sums_.size() && sums_[likely_position].column == column)
    return sums_[likely_position];
  for (auto& sum : sums_)
    if (*sum.column == *column)
      return sum;
  const Cell unknown{.gap_ns = std::max<std::int64_t>(1, tick_.interval_ns)};
  return sums_.emplace_back(Sum{column, std::vector<Cell>(older_rows, unknown)});
}

void FrameSum::add(const Frame& frame) {
  const auto older_rows = rows_.size();
  if (frame.shared_rows() != placed_rows_)
    place_rows(frame.shared_rows());
  rows_folded_ += placed_in_more_;
  ++frames_;
  const double seconds = frame.tick.seconds();
  const auto gap_ns = std::max<std::int64_t>(1, frame.tick.interval_ns);
  std::size_t position = 0;
  for (const auto& [column, figures] : frame.series()) {
    auto& sum = sum_for(column, position++, older_rows);
    sum.latest_frame = frames_;
    sum.cells.resize(rows_.size());
    for (std::size_t row = 0; row < figures.size(); ++row) {
      auto& cell = sum.cells[places_[row]];
      if (figures[row].known())
        cell.add(figures[row], column->total, seconds);
      else
        cell.gap_ns += gap_ns;
    }
  }
  for (auto& sum : sums_) {
    if (sum.latest_frame == frames_)
      continue;
    sum.cells.resize(rows_.size());
    for (const auto place : places_)
      sum.cells[place].gap_ns += gap_ns;
  }
  const auto earlier_ns = tick_.interval_ns;
  tick_ = frame.tick;
  tick_.interval_ns += earlier_ns;
}

void FrameSum::add_late(const Frame& frame) {
  if (frame.shared_rows() != placed_rows_)
    place_rows(frame.shared_rows());
  for (const auto& [column, figures] : frame.series())
    sum_for(column, 0, rows_.size());
  for (auto& sum : sums_)
    sum.cells.resize(rows_.size());
  for (const auto& [column, figures] : frame.series()) {
    auto& sum = sum_for(column, 0, rows_.size());
    for (std::size_t row = 0; row < figures.size(); ++row) {
      if (!figures[row].known())
        continue;
      auto& cell = sum.cells[places_[row]];
      cell.add(figures[row], column->total, frame.tick.seconds());
      cell.gap_ns = std::max<std::int64_t>(0, cell.gap_ns - frame.tick.interval_ns);
    }
  }
}

Frame FrameSum::result() const {
  Frame frame;
  frame.tick = tick_;
  if (!rows_.empty())
    frame.set_rows(*placed_rows_ == rows_ ? placed_rows_
                                          : std::make_shared<const std::vector<Row>>(rows_));
  for (const auto& sum : sums_) {
    const auto figures = frame.add(sum.column);
    for (std::size_t row = 0; row < figures.size(); ++row) {
      const auto& cell = sum.cells[row];
      figures[row] = cell.figure;
      if (cell.gap_ns <= 0 || sum.column->total != Total::sum)
        continue;
      // Where all that is known is 0, the total would be a false 0.
      figures[row] = cell.figure.known() && cell.figure.value != 0
                         ? Figure{cell.figure.value, cell.figure.marks | Mark::partial}
                         : Figure{};
    }
  }
  derive(frame);
  return frame;
}

bool try_merge(Frame& earlier, const Frame& later) {
  if (!earlier.tick.mergeable || !later.tick.mergeable)
    return false;
  FrameSum sum;
  sum.add(earlier);
  sum.add(later);
  auto scheduling = std::move(earlier.scheduling);
  scheduling.insert(scheduling.end(), later.scheduling.begin(), later.scheduling.end());
  auto calls = std::move(earlier.calls);
  calls.insert(calls.end(), later.calls.begin(), later.calls.end());
  earlier = sum.result();
  earlier.calls = std::move(calls);
  earlier.scheduling = std::move(scheduling);
  return true;
}

} // namespace ergon

#include <ergon/bus/frame.hpp>

namespace ergon {

RowsPtr make_rows(std::vector<Row> targets) {
  targets.insert(targets.begin(), {{Kind::machine, "machine"},
                                   {Kind::targets, "targets"},
                                   {Kind::other, "other"},
                                   {Kind::idle, "idle"}});
  return std::make_shared<const std::vector<Row>>(std::move(targets));
}

Frame::Frame() {
  static const RowsPtr fixed_rows = make_rows();
  rows_ = fixed_rows;
}

void Frame::set_rows(RowsPtr rows) {
  rows_ = std::move(rows);
  for (auto& series : series_)
    series.figures.resize(rows_->size());
}

std::span<Figure> Frame::add(ColumnPtr column) {
  constexpr std::size_t usual_columns = 8;
  series_.reserve(usual_columns);
  series_.push_back({std::move(column), std::vector<Figure>(rows_->size())});
  return series_.back().figures;
}

std::span<Figure> Frame::put(ColumnPtr column) {
  for (auto& series : series_) {
    const auto& old = *series.column;
    if (old.section == column->section && old.core == column->core &&
        old.package == column->package && old.name == column->name) {
      series.column = std::move(column);
      series.figures.assign(rows_->size(), {});
      return series.figures;
    }
  }
  return add(std::move(column));
}

std::span<const Figure> Frame::find(Section section, std::string_view name) const {
  for (const auto& [column, figures] : series_)
    if (column->section == section && column->whole() && column->name == name)
      return figures;
  return {};
}

Figure Frame::at(std::size_t row, Section section, std::string_view name) const {
  const auto figures = find(section, name);
  return row < figures.size() ? figures[row] : Figure{};
}

} // namespace ergon

#include <ergon/formulas/aggregate.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <numeric>

namespace ergon {

namespace {

double sum_of(std::span<double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double mean_of(std::span<double> values) {
  return sum_of(values) / static_cast<double>(values.size());
}

double median_of(std::span<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

} // namespace

Aggregator Aggregator::named(std::string_view name) {
  const std::vector<Aggregator> all{
      {"sum", sum_of, true},
      {"min", [](std::span<double> values) { return std::ranges::min(values); }},
      {"max", [](std::span<double> values) { return std::ranges::max(values); }},
      {"mean", mean_of},
      {"median", median_of}};
  std::vector<std::string> names;
  for (const auto& aggregator : all) {
    if (aggregator.name == lower_case(name))
      return aggregator;
    names.push_back(aggregator.name);
  }
  reject_name("aggregate", name, names);
}

void Aggregate::apply(Frame& frame, Diagnostics& /*diagnostics*/) {
  if (frame.shared_rows() != rows_before_) {
    rows_before_ = frame.shared_rows();
    auto rows = frame.rows();
    rows.push_back({Kind::aggregate, aggregator_.name});
    rows_after_ = std::make_shared<const std::vector<Row>>(std::move(rows));
  }
  frame.set_rows(rows_after_);
  for (auto& series : frame.series())
    series.figures.back() = reduce(series);
}

Figure Aggregate::reduce(const Series& series) {
  const auto& figures = series.figures;
  if (aggregator_.takes_union && series.column->total == Total::sum && figures[targets_row].known())
    return figures[targets_row];
  Figure result;
  values_.clear();
  for (std::size_t row = first_target_row; row + 1 < figures.size(); ++row) {
    if (figures[row].known())
      values_.push_back(figures[row].value);
    result.marks |= figures[row].known() ? figures[row].marks : Mark::partial;
  }
  return values_.empty() ? Figure{} : Figure{aggregator_.reduce(values_), result.marks};
}

} // namespace ergon

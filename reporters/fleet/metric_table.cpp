#include <ergon/reporters/fleet/metric_table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::fleet {

namespace {

bool adds_up(Course course) {
  return course == Course::counter || course == Course::tally;
}

/// A derivation belongs to one monitor, and must not be kept past it.
Column without_derivation(Column column) {
  column.derivation = {};
  return column;
}

} // namespace

void MetricTable::add(Feed& feed, const Frame& frame, const About& about,
                      std::optional<double> machine_share, Time now) {
  expire(now);
  if (frame.shared_rows() != feed.rows || feed.folded > 0 ||
      feed.has_machine != machine_share.has_value())
    place_rows(feed, frame, about, machine_share.has_value(), now);
  for (auto* totals : feed.totals)
    if (totals != nullptr)
      rest(*totals);
  for (const auto& series : frame.series())
    add_series(feed, series, frame.tick.seconds(), machine_share.value_or(0));
}

void MetricTable::place_rows(Feed& feed, const Frame& frame, const About& about, bool with_machine,
                             Time now) {
  release(feed, now);
  feed.rows = frame.shared_rows();
  feed.has_machine = with_machine;
  feed.named = name_rows(frame, about, label_text);
  const auto row_limit = std::min(most_rows, most_figures / (frame.series().size() + 1));
  for (const auto& row : feed.named) {
    auto* totals =
        row.scope == Scope::machine && !with_machine ? nullptr : &totals_of(feed, row, row_limit);
    if (feed.totals.emplace_back(totals) != nullptr)
      ++totals->holders;
  }
}

MetricTable::Totals& MetricTable::totals_of(Feed& feed, const NamedRow& row,
                                            std::size_t row_limit) {
  auto& rows = rows_.at(static_cast<std::size_t>(row.scope));
  if (row.scope == Scope::machine)
    return rows[""];
  const auto start = feed.labels + label("kind", row.kind);
  const auto key = start + label("target", row.name);
  if (row.scope == Scope::target && rows.size() >= row_limit && !rows.contains(key)) {
    ++feed.folded;
    return rows[start + label("target", "[more]")];
  }
  auto& totals = rows[key];
  totals.about.clear();
  for (const auto& [name, value] : row.labels)
    totals.about += label(name, value);
  return totals;
}

void MetricTable::release(Feed& feed, Time now) {
  for (auto* totals : feed.totals) {
    if (totals == nullptr || --totals->holders > 0)
      continue;
    rest(*totals);
    totals->gone = now;
    next_expiry_ = std::min(next_expiry_, now + grace);
  }
  feed = {.labels = std::move(feed.labels)};
}

void MetricTable::rest(Totals& totals) const {
  for (std::size_t metric = 0; metric < totals.values.size(); ++metric) {
    auto& value = totals.values[metric];
    const auto course = metrics_[metric].course;
    if (!adds_up(course) && !std::isnan(value))
      value = course == Course::level ? NAN : 0;
  }
}

bool MetricTable::expire(Time now) {
  if (now < next_expiry_)
    return false;
  next_expiry_ = Time::max();
  std::size_t forgotten = 0;
  for (auto& rows : rows_) {
    forgotten += std::erase_if(rows, [&](const auto& entry) {
      if (entry.second.holders > 0)
        return false;
      const auto end = entry.second.gone + grace;
      if (now < end)
        next_expiry_ = std::min(next_expiry_, end);
      return now >= end;
    });
  }
  return forgotten > 0;
}

void MetricTable::add_series(const Feed& feed, const Series& series, double seconds,
                             double machine_share) {
  const auto column = without_derivation(*series.column);
  // Most rows of a column have the same marks, so the last lookup usually serves.
  const std::vector<std::size_t>* metrics = nullptr;
  auto marks = Mark::none;
  for (std::size_t row = 0; row < feed.named.size(); ++row) {
    auto* totals = feed.totals[row];
    if (totals == nullptr)
      continue;
    const auto figure = series.figures[feed.named[row].position];
    if (!figure.known()) {
      forget_gauges(*totals, column);
      continue;
    }
    if (metrics == nullptr || figure.marks != marks)
      metrics = &metrics_for(column, marks = figure.marks);
    const double share = feed.named[row].scope == Scope::machine ? machine_share : 1;
    for (const auto metric : *metrics)
      add_figure(*totals, metric, figure.value, seconds, share);
  }
}

void MetricTable::add_figure(Totals& totals, std::size_t metric, double figure, double seconds,
                             double share) const {
  if (metric >= totals.values.size())
    totals.values.resize(metrics_.size(), NAN);
  auto& value = totals.values[metric];
  const auto& shape = metrics_[metric];
  double amount = shape.factor == 0 ? 1 : figure * shape.factor;
  if (adds_up(shape.course))
    amount *= share;
  if (shape.course == Course::counter)
    amount = std::max(amount, 0.0);
  if (shape.course == Course::rate)
    amount /= seconds;
  value = std::isnan(value) || shape.course == Course::level ? amount : value + amount;
}

void MetricTable::forget_gauges(Totals& totals, const Column& column) {
  for (const auto& [marks, metrics] : by_column_[column])
    for (const auto metric : metrics)
      if (metric < totals.values.size() && !adds_up(metrics_[metric].course))
        totals.values[metric] = NAN;
}

const std::vector<std::size_t>& MetricTable::metrics_for(const Column& column, Mark marks) {
  const auto [entry, added] = by_column_[column].try_emplace(marks);
  if (!added)
    return entry->second;
  for (auto& metric : metrics_of(column, marks)) {
    auto& family = families_[metric.name];
    const auto known = std::ranges::find(
        family, metric.labels, [&](std::size_t position) { return metrics_[position].labels; });
    entry->second.push_back(known == family.end() ? metrics_.size() : *known);
    if (known == family.end()) {
      family.push_back(metrics_.size());
      metrics_.push_back(std::move(metric));
    }
  }
  return entry->second;
}

void MetricTable::write(TextBuffer& text) const {
  for (std::size_t scope = 0; scope < rows_.size(); ++scope)
    for (const auto& [name, family] : families_)
      write_family(text, scope, family);
  write_labels(text);
}

void MetricTable::write_family(TextBuffer& text, std::size_t scope,
                               const std::vector<std::size_t>& family) const {
  const auto& first = metrics_[family.front()];
  std::string name;
  for (const auto& [labels, totals] : rows_[scope]) {
    for (const auto metric : family) {
      if (metric >= totals.values.size() || !std::isfinite(totals.values[metric]))
        continue;
      if (name.empty()) {
        name = fmt::format("ergon_{}_{}", scope_names[scope], first.name);
        write_heading(text, name, first.course == Course::counter ? "counter" : "gauge",
                      first.help);
      }
      write_sample(text, name, labels, metrics_[metric].labels, totals.values[metric]);
    }
  }
}

void MetricTable::write_labels(TextBuffer& text) const {
  constexpr std::string_view name = "ergon_target_info";
  bool headed = false;
  for (const auto& [labels, totals] : rows_[static_cast<std::size_t>(Scope::target)]) {
    if (totals.about.empty())
      continue;
    if (!std::exchange(headed, true))
      write_heading(text, name, "gauge", "A target's further names, such as its pod.");
    write_sample(text, name, labels, totals.about, 1);
  }
}

void write_heading(TextBuffer& text, std::string_view name, std::string_view type,
                   std::string_view help) {
  text.add(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type));
}

void write_sample(TextBuffer& text, std::string_view name, std::string_view labels,
                  std::string_view more_labels, double value) {
  text.add(name);
  if (auto& last = more_labels.empty() ? labels : more_labels; !last.empty()) {
    last.remove_suffix(1);
    text.add('{');
    text.add(labels);
    text.add(more_labels);
    text.add('}');
  }
  text.add(' ');
  text.add_number(value);
  text.add('\n');
}

} // namespace ergon::fleet

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/page/page_text.hpp>
#include <ergon/reporters/page/parts.hpp>
#include <ergon/reporters/page/tick_bins.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <numeric>

namespace ergon::page {

namespace {

constexpr std::size_t most_charted_targets = 8;
constexpr std::size_t most_followed_targets = 50;
constexpr std::size_t most_points = 110'000;
constexpr std::size_t most_listed_figures = 12'000;
constexpr std::size_t most_tick_bins = 10'000;
constexpr std::size_t most_held_figures = 4'000'000;

/// Leaves out raw readings, the figures of single cores and packages, and a command's wall time,
/// which is the page's axis.
Frame shown_columns(const Frame& frame) {
  Frame shown;
  shown.tick = frame.tick;
  shown.set_rows(frame.shared_rows());
  for (const auto& [column, figures] : frame.series())
    if (column->whole() && column->section != Section::reading && column->name != "wall_seconds")
      std::ranges::copy(figures, shown.add(column).begin());
  return shown;
}

/// One row of the totals, over time. The rest is the sum of the targets that no chart shows.
struct Track {
  std::string_view role;
  std::size_t row = 0;
  std::vector<std::vector<std::string>> points; ///< By measure and bin. Empty if it is only listed.
};

class TicksPart {
public:
  TicksPart(Frame totals, bool shows_machine) : totals_{std::move(totals)} {
    layout_.update(totals_, false);
    for (const auto& field : layout_.fields())
      if (field.shown < Shown::watts)
        measures_.push_back(field);
    gaps_.resize(measures_.size());
    rank_targets();
    choose_tracks(shows_machine);
  }

  [[nodiscard]] bool empty() const { return measures_.empty() || tracks_.empty(); }

  [[nodiscard]] std::size_t bins_that_fit() const {
    const auto followed = std::ranges::count_if(tracks_, [](auto& t) { return !t.points.empty(); });
    const auto points_in_bin = static_cast<std::size_t>(followed) * measures_.size() + 4;
    return std::max<std::size_t>(1, most_points / points_in_bin);
  }

  void add_bin(const Frame& bin, std::int64_t origin_ns);
  [[nodiscard]] std::string json(std::size_t frames_in_bin) const;

private:
  static constexpr auto absent = std::numeric_limits<std::size_t>::max();

  void rank_targets();
  void choose_tracks(bool shows_machine);
  void place_rows(const Frame& bin);
  [[nodiscard]] Figure figure_in_bin(const Track& track, std::span<const Figure> figures,
                                     Total total) const;
  [[nodiscard]] double sum_of_targets(const Field& measure) const;
  [[nodiscard]] std::string measure_json(std::size_t position) const;
  [[nodiscard]] std::string track_json(const Track& track, Mark& marks_seen) const;

  Frame totals_;
  Layout layout_;
  std::vector<Field> measures_;
  std::vector<std::size_t> targets_; ///< The busiest first.
  std::vector<Track> tracks_;
  RowsPtr placed_rows_;
  std::vector<std::size_t> places_; ///< For each track, its row in the current bin.
  std::vector<std::size_t> rest_;   ///< The rows of that bin that are in the rest.
  std::vector<std::vector<std::string>> gaps_;
  std::vector<std::string> starts_, ends_, seconds_;
  std::int64_t end_ns_ = -recording::latest_ns;
};

double TicksPart::sum_of_targets(const Field& measure) const {
  double sum = 0;
  for (const auto row : targets_)
    sum += measure.figures[row].known() ? measure.figures[row].value : 0;
  return sum;
}

/// A target ranks by its greatest share of any measure, so that each chart has its leaders.
void TicksPart::rank_targets() {
  for (auto row = first_target_row; row < totals_.rows().size(); ++row)
    if (totals_.rows()[row].kind != Kind::aggregate)
      targets_.push_back(row);
  std::vector<double> shares(totals_.rows().size());
  for (const auto& measure : measures_)
    if (const double sum = sum_of_targets(measure); sum > 0 && measure.column->total == Total::sum)
      for (const auto row : targets_)
        shares[row] = std::fmax(shares[row], measure.figures[row].value / sum);
  std::ranges::stable_sort(targets_, std::greater{}, [&](std::size_t row) { return shares[row]; });
}

void TicksPart::choose_tracks(bool shows_machine) {
  constexpr std::size_t enough_bins = 400;
  const auto measures = std::max<std::size_t>(1, measures_.size());
  const auto followed =
      std::clamp(most_points / enough_bins / measures, most_charted_targets, most_followed_targets);
  const auto listed =
      std::min(targets_.size(), std::max(followed, most_listed_figures / (measures + 3)));
  const decltype(Track::points) points(measures_.size());
  for (std::size_t rank = 0; rank < listed; ++rank)
    tracks_.push_back({rank < most_charted_targets ? "charted" : "listed", targets_[rank],
                       rank < followed ? points : decltype(points){}});
  if (targets_.size() > most_charted_targets)
    tracks_.push_back({"rest", targets_row, points});
  if (targets_.size() > 1)
    tracks_.push_back({"targets", targets_row, points});
  if (shows_machine)
    for (const auto row : {other_row, idle_row, machine_row})
      tracks_.push_back({to_string(totals_.rows()[row].kind), row, points});
}

void TicksPart::place_rows(const Frame& bin) {
  placed_rows_ = bin.shared_rows();
  std::map<std::pair<Kind, std::string_view>, std::size_t> followed;
  places_.clear();
  for (const auto& track : tracks_) {
    if (const auto& row = totals_.rows()[track.row]; !track.points.empty())
      followed[{row.kind, row.name}] = places_.size();
    places_.push_back(track.row < first_target_row ? track.row : absent);
  }
  rest_.clear();
  for (auto row = first_target_row; row < bin.rows().size(); ++row) {
    const auto found = followed.find({bin.rows()[row].kind, bin.rows()[row].name});
    if (found != followed.end())
      places_[found->second] = row;
    if ((found == followed.end() || found->second >= most_charted_targets) &&
        bin.rows()[row].kind != Kind::aggregate)
      rest_.push_back(row);
  }
}

Figure TicksPart::figure_in_bin(const Track& track, std::span<const Figure> figures,
                                Total total) const {
  if (figures.empty())
    return {};
  if (track.role != "rest") {
    const auto place = places_[static_cast<std::size_t>(&track - tracks_.data())];
    if (place != absent)
      return figures[place];
    return total == Total::sum ? Figure{0} : Figure{};
  }
  Figure sum{0};
  for (const auto row : rest_) {
    sum.value += figures[row].known() ? figures[row].value : 0;
    sum.marks |= figures[row].known() ? figures[row].marks : Mark::partial;
  }
  return sum.value == 0 && sum.has(Mark::partial) ? Figure{} : sum;
}

void TicksPart::add_bin(const Frame& bin, std::int64_t origin_ns) {
  if (bin.shared_rows() != placed_rows_)
    place_rows(bin);
  for (std::size_t position = 0; position < measures_.size(); ++position) {
    const auto& measure = measures_[position];
    const auto figures = bin.find(measure.column->section, measure.column->name);
    bool gap = false;
    for (auto& track : tracks_) {
      if (track.points.empty())
        continue;
      const auto figure = figure_in_bin(track, figures, measure.column->total);
      track.points[position].push_back(number_of(figure.value, 7));
      // A row that never has this measure, as idle has no counters, leaves no gap in it.
      gap |= measure.figures[track.row].known() && (!figure.known() || figure.has(Mark::partial));
    }
    if (gap && measure.column->total == Total::sum)
      gaps_[position].push_back(count_of(starts_.size()));
  }
  // The clock may have been set back.
  const auto start_ns = std::max(end_ns_, bin.tick.time_ns - bin.tick.interval_ns);
  end_ns_ = std::max(start_ns, bin.tick.time_ns);
  starts_.push_back(integer_of(start_ns - origin_ns));
  ends_.push_back(integer_of(end_ns_ - origin_ns));
  seconds_.push_back(number_of(bin.tick.seconds(), 9));
}

std::string TicksPart::measure_json(std::size_t position) const {
  constexpr std::array totals{"sum", "mean", "min", "max", "last"};
  // Rows that are read one after the other may differ a little from their union.
  constexpr double slack = 1.002;
  const auto& measure = measures_[position];
  const auto& column = *measure.column;
  auto marks = Mark::none;
  for (const auto& track : tracks_)
    marks |= shown_marks(measure, measure.figures[track.row]);
  const bool disjoint =
      targets_.size() < 2 || sum_of_targets(measure) <= measure.figures[targets_row].value * slack;
  return object_of({{"title", text_of(title_of(measure), 200)},
                    {"unit", text_of(column.unit, 20)},
                    {"total", text_of(totals.at(static_cast<std::size_t>(column.total)))},
                    {"derived", truth_of(column.derivation != nullptr)},
                    {"marks", words_of(marks)},
                    {"stacks", truth_of(column.total == Total::sum && disjoint)},
                    {"gaps", array_of(gaps_[position])}});
}

std::string TicksPart::track_json(const Track& track, Mark& marks_seen) const {
  std::vector<std::string> totals, signs, points;
  for (const auto& measure : measures_) {
    const auto figure = track.role == "rest" ? Figure{} : measure.figures[track.row];
    const auto marks = shown_marks(measure, figure);
    marks_seen |= marks;
    totals.push_back(number_of(figure.value));
    signs.push_back(signs_of(marks));
  }
  points.reserve(track.points.size());
  for (const auto& series : track.points)
    points.push_back(array_of(series));
  const auto& row = totals_.rows()[track.row];
  return object_of(
      {{"role", text_of(track.role)},
       {"kind", text_of(to_string(row.kind))},
       {"name", text_of(exports::public_name(row), name_width(tracks_.size(), 200'000))},
       {"totals", array_of(totals)},
       {"signs", texts_of(signs)},
       {"points", points.empty() ? "null" : array_of(points)}});
}

std::string TicksPart::json(std::size_t frames_in_bin) const {
  std::vector<std::string> measures, rows;
  measures.reserve(measures_.size());
  for (std::size_t position = 0; position < measures_.size(); ++position)
    measures.push_back(measure_json(position));
  auto marks = Mark::none;
  rows.reserve(tracks_.size());
  for (const auto& track : tracks_)
    rows.push_back(track_json(track, marks));
  return object_of({{"starts", array_of(starts_)},
                    {"ends", array_of(ends_)},
                    {"seconds", array_of(seconds_)},
                    {"joined", count_of(frames_in_bin)},
                    {"targets", count_of(targets_.size())},
                    {"legend", legend_json(marks)},
                    {"measures", array_of(measures)},
                    {"rows", array_of(rows)}});
}

} // namespace

std::optional<std::string> ticks_part(const Scope& scope) {
  FrameSum totals;
  TickBins bins{most_tick_bins, most_held_figures};
  recording::FrameReader frames{scope.reader, scope.range};
  while (const auto frame = frames.next()) {
    if (!scope.range.holds(frame->tick.time_ns - frame->tick.interval_ns / 2))
      continue;
    auto shown = shown_columns(*frame);
    totals.add(shown);
    bins.add(std::move(shown));
  }
  TicksPart part{totals.result(), scope.reader.description().about.shows_machine};
  if (part.empty())
    return std::nullopt;
  for (const auto& bin : bins.finish(part.bins_that_fit()))
    part.add_bin(bin, scope.origin_ns);
  return part.json(bins.frames_in_bin());
}

} // namespace ergon::page

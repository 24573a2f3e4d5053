#include <ergon/reporters/top/board.hpp>

#include <algorithm>
#include <unordered_map>

namespace ergon::top {

namespace {

constexpr float unknown_watts = std::numeric_limits<float>::quiet_NaN();

Board::Entry new_entry(const Row& row, std::string key) {
  Board::Entry entry{row, std::move(key)};
  entry.watts.fill(unknown_watts);
  return entry;
}

} // namespace

void Board::add(const Frame& frame) {
  frame_ = std::make_shared<Frame>(frame);
  age_ns_ += frame.tick.interval_ns;
  if (layout_.update(*frame_, false).rows)
    place_rows();
  forget_ended();
  const auto* power = field("watts");
  for (auto& entry : entries_) {
    std::shift_left(entry.watts.begin(), entry.watts.end(), 1);
    entry.watts.back() = power ? static_cast<float>(latest(*power, entry).value) : unknown_watts;
    if (entry.position)
      add_to_totals(entry);
  }
}

void Board::place_rows() {
  const auto& rows = frame_->rows();
  entries_.reserve(entries_.size() + rows.size()); // The keys below must stay where they are.
  std::unordered_map<std::string_view, Entry*> by_key;
  for (auto& entry : entries_) {
    by_key.emplace(entry.key, &entry);
    if (std::exchange(entry.position, std::nullopt))
      entry.ended_ns = age_ns_;
  }
  for (std::size_t position = 0; position < rows.size(); ++position) {
    const auto& row = rows[position];
    auto key = static_cast<char>(row.kind) + row.name;
    const auto found = by_key.find(key);
    auto& entry = found == by_key.end() ? entries_.emplace_back(new_entry(row, std::move(key)))
                                        : *found->second;
    // A pid that comes back is another process's.
    if (row.kind == Kind::pid && entry.ended_ns != age_ns_) {
      entry.totals.clear();
      entry.watts.fill(unknown_watts);
    }
    entry.row.labels = row.labels;
    entry.position = position;
  }
}

void Board::forget_ended() {
  constexpr std::int64_t second_ns = 1'000'000'000;
  std::vector<std::int64_t> endings;
  for (const auto& entry : entries_)
    if (!entry.position)
      endings.push_back(entry.ended_ns);
  std::ranges::sort(endings, std::greater{});
  const auto crowded_ns = endings.size() > most_ended ? endings[most_ended] : -1;
  std::erase_if(entries_, [&](const Entry& entry) {
    const auto stay_ns = (entry.row.kind == Kind::pid ? 5 : 300) * second_ns;
    return !entry.position && (age_ns_ - entry.ended_ns >= stay_ns || entry.ended_ns <= crowded_ns);
  });
}

void Board::add_to_totals(Entry& entry) const {
  entry.totals.resize(fields().size());
  for (const auto& field : fields()) {
    auto& total = entry.totals[field.serial];
    const auto figure = latest(field, entry);
    total.marks |= figure.known() ? figure.marks : Mark::partial;
    if (figure.known())
      total.value = figure.value + (total.known() ? total.value : 0);
  }
}

void Board::reset() {
  reset_ns_ = age_ns_;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.position; });
  for (auto& entry : entries_)
    for (auto& total : entry.totals)
      total = total.known() ? Figure{0} : Figure{};
}

const Field* Board::field(std::string_view name) const {
  for (const auto& field : fields())
    if (field.name == name && field.column->section == Section::field && field.column->whole())
      return &field;
  return nullptr;
}

Figure Board::latest(const Field& field, const Entry& entry) const {
  return entry.position ? layout_.figure(field, *entry.position) : Figure{};
}

Figure Board::total(const Field& field, const Entry& entry) {
  const auto total = field.serial < entry.totals.size() ? entry.totals[field.serial] : Figure{};
  return total.value == 0 && total.has(Mark::partial) ? Figure{} : total;
}

} // namespace ergon::top

#include <ergon/sensors/replay/tick_window.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::replay {

namespace {

/// Of values and samples together.
constexpr std::size_t most_tick_items = 4'000'000;
constexpr std::size_t roomy_window_items = 2'000'000;

constexpr std::size_t most_subjects = 200'000;
constexpr std::size_t longest_subject_key = 64 << 10;

std::size_t items_of(const PendingTick& tick) {
  return tick.values.size() + tick.entries.size();
}

/// Returns the position of one of the fixed rows, and `first_target_row` for any other.
std::size_t fixed_position(Kind kind) {
  static_assert(static_cast<std::size_t>(Kind::idle) == idle_row);
  return std::min(static_cast<std::size_t>(kind), first_target_row);
}

} // namespace

bool TickWindow::add(const Record& record) {
  if (record.time_ns <= taken_ns_)
    return false;
  if (record.samples.empty())
    return true;
  auto& subject = subject_of(record);
  auto& tick = tick_at(record.time_ns);
  tick.interval_ns = std::max(tick.interval_ns, record.interval_ns);
  for (auto sample : record.samples) {
    sample.first_value += tick.values.size();
    sample.end_value += tick.values.size();
    tick.entries.push_back({&subject, sample});
  }
  tick.values.insert(tick.values.end(), record.values.begin(), record.values.end());
  subject.entries += record.samples.size();
  items_ += record.values.size() + record.samples.size();
  if (items_of(tick) > most_tick_items)
    throw Error{
        fmt::format("the input has more than {} figures with one timestamp", most_tick_items)};
  return true;
}

bool TickWindow::full() const {
  return items_ > roomy_window_items && ticks_.size() > 2;
}

PendingTick& TickWindow::tick_at(std::int64_t time_ns) {
  auto after = ticks_.end();
  while (after != ticks_.begin() && std::prev(after)->time_ns > time_ns)
    --after;
  if (after != ticks_.begin() && std::prev(after)->time_ns == time_ns)
    return *std::prev(after);
  spare_.time_ns = time_ns;
  return *ticks_.insert(after, std::exchange(spare_, {}));
}

Subject& TickWindow::subject_of(const Record& record) {
  auto key = record.target;
  if (record.origin == Origin::ergon) {
    key_.assign(1, static_cast<char>(record.kind)).append(record.target);
    for (const auto& [name, value] : record.labels)
      key_.append(1, '\0').append(name).append(1, '\0').append(value);
    key = key_;
  }
  if (const auto found = subjects_.find(key); found != subjects_.end())
    return found->second;
  if (key.size() > longest_subject_key)
    throw Error{fmt::format("the name of the target {} is over 64 KiB", excerpt(record.target))};
  forget_absent();
  Subject subject{{record.kind, std::string{record.target}, record.labels}, ++subjects_made_};
  return subjects_.emplace(key, std::move(subject)).first->second;
}

void TickWindow::forget_absent() {
  constexpr std::size_t always_kept = 1024;
  if (subjects_.size() < std::min(most_subjects, 2 * subjects_kept_ + always_kept))
    return;
  std::erase_if(subjects_, [&](const auto& named) {
    return named.second.entries == 0 && named.second.last_tick < ticks_taken_;
  });
  subjects_kept_ = subjects_.size();
  if (subjects_kept_ > most_subjects / 2)
    throw Error{fmt::format("the input has more than {} targets at once", most_subjects / 2)};
}

const RowsPtr& TickWindow::place_rows() {
  ++ticks_taken_;
  present_.clear();
  for (const auto& [subject, sample] : ticks_.front().entries) {
    if (std::exchange(subject->last_tick, ticks_taken_) == ticks_taken_)
      continue;
    subject->position = fixed_position(subject->row.kind);
    if (subject->position == first_target_row)
      present_.push_back(subject);
  }
  std::ranges::sort(present_, {}, &Subject::serial);
  for (std::size_t i = 0; i < present_.size(); ++i)
    present_[i]->position += i;
  if (!std::ranges::equal(present_, row_serials_, {}, &Subject::serial)) {
    std::vector<Row> targets;
    targets.reserve(first_target_row + present_.size());
    row_serials_.clear();
    for (const auto* subject : present_) {
      targets.push_back(subject->row);
      row_serials_.push_back(subject->serial);
    }
    rows_ = make_rows(std::move(targets));
  }
  return rows_;
}

void TickWindow::drop_oldest() {
  spare_ = std::move(ticks_.front());
  ticks_.pop_front();
  taken_ns_ = spare_.time_ns;
  items_ -= items_of(spare_);
  for (const auto& entry : spare_.entries)
    --entry.subject->entries;
  spare_.interval_ns = 0;
  spare_.entries.clear();
  spare_.values.clear();
}

} // namespace ergon::replay

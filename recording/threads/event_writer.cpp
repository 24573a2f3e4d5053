#include <ergon/recording/threads/event_writer.hpp>

#include <ergon/recording/threads/thread_names.hpp>

namespace ergon::recording {

void EventWriter::add(const SchedBatch& batch) {
  note_flags(batch);
  note_functions(batch);
  write_threads(writer_.database(), batch);
  if (!range_)
    range_ = {batch.begin_ns, batch.begin_ns};
  for (const auto& event : batch.events) {
    events_.push_back(event);
    if (event.type == SchedEvent::Type::reason)
      events_.back().other = recorded_ids_.at(static_cast<std::size_t>(event.other));
    if (events_.size() == block_events_) {
      range_->last_ns = std::max(range_->last_ns, event.ts);
      flush();
    }
  }
  range_->last_ns = std::max(range_->last_ns, batch.end_ns);
}

void EventWriter::note_flags(const SchedBatch& batch) {
  if (range_)
    return;
  auto description = writer_.description();
  description.whole_machine = batch.whole_machine;
  description.switches_only = batch.switches_only;
  writer_.describe(std::move(description));
}

void EventWriter::note_functions(const SchedBatch& batch) {
  if (std::exchange(batch_functions_, batch.functions) == batch.functions)
    return;
  Statement insert{writer_.database(), "INSERT INTO wait_functions VALUES (?, ?)"};
  recorded_ids_.clear();
  for (const auto& name : *batch.functions) {
    const auto [entry, is_new] =
        ids_by_name_.try_emplace(name, static_cast<FunctionId>(ids_by_name_.size()));
    if (is_new)
      insert.with(entry->second, name).next();
    recorded_ids_.push_back(entry->second);
  }
}

void EventWriter::flush() {
  if (!range_)
    return;
  if (events_until_state_ <= 0)
    save_state();
  bytes_.clear();
  encode_events(events_, bytes_);
  writer_.add_block(streams::scheduling, *range_, events_.size(), bytes_.view());
  tracker_.feed(events_, final_rows_);
  events_until_state_ -= std::ssize(events_);
  final_rows_.clear();
  events_.clear();
  range_->first_ns = range_->last_ns;
}

void EventWriter::save_state() {
  const auto rows = tracker_.pending();
  const auto now_ns = range_->first_ns;
  bytes_.clear();
  encode_states(rows, now_ns, bytes_);
  writer_.add_block(streams::open_states, {now_ns, now_ns}, rows.size(), bytes_.view());
  // However many threads there are, saved states stay a small part of the file.
  constexpr std::size_t events_per_saved_row = 8;
  events_until_state_ =
      static_cast<std::int64_t>(std::max(block_events_, events_per_saved_row * rows.size()));
}

} // namespace ergon::recording

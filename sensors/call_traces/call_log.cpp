#include <ergon/sensors/call_traces/call_log.hpp>

#include <algorithm>

namespace ergon::traces {

namespace {

std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32 | low;
}

} // namespace

SymbolId CallLog::symbol_of(const Symbol& symbol) {
  const auto [entry, is_new] =
      symbol_ids_.try_emplace(symbol.name + '\0' + symbol.module + static_cast<char>(symbol.origin),
                              static_cast<SymbolId>(symbols_.size() + 1));
  if (is_new) {
    limits::names.check(entry->second);
    limits::name_bytes.check(name_bytes_ += entry->first.size());
    symbols_.push_back(symbol);
  }
  return entry->second;
}

StackId CallLog::stack_of(StackId caller, SymbolId symbol) {
  const auto [entry, is_new] =
      stack_ids_.try_emplace(pair_key(caller, symbol), static_cast<StackId>(stacks_.size() + 1));
  if (is_new) {
    limits::paths.check(entry->second);
    depths_.push_back(depths_[caller] + 1);
    limits::depth.check(depths_.back());
    stacks_.push_back({caller, symbol});
  }
  return entry->second;
}

StackId CallLog::unknown_stack() {
  return stack_of(0, symbol_of({.name = "[unknown]", .named = false}));
}

std::uint32_t CallLog::track_of(int pid, int tid) {
  const auto [entry, is_new] = tracks_.try_emplace(
      pair_key(static_cast<std::uint32_t>(pid), static_cast<std::uint32_t>(tid)),
      static_cast<std::uint32_t>(threads_.size()));
  if (is_new) {
    static_assert(limits::threads.most <= CallRecord::most_tracks);
    limits::threads.check(tracks_.size());
    threads_.push_back({tid, pid});
    seen_.emplace_back();
  }
  return entry->second;
}

void CallLog::forget_records() {
  sorter_.clear();
  std::ranges::fill(seen_, Seen{});
  size_ = weight_ = reordered_ = 0;
}

void CallLog::start(CallBatch& batch, Diagnostics& diagnostics) {
  diagnostics.count(Anomaly::trace_events_reordered, reordered_);
  symbol_ids_.clear();
  stack_ids_.clear();
  batch.symbols = std::move(symbols_);
  batch.stacks = std::move(stacks_);
  for (std::size_t track = 0; track < threads_.size(); ++track)
    if (seen_[track].types != 0)
      batch.threads.push_back(threads_[track]);
  nester_.emplace(threads_.size());
  constexpr unsigned both = 1U << static_cast<unsigned>(CallRecord::Type::begin) |
                            1U << static_cast<unsigned>(CallRecord::Type::complete);
  if (std::ranges::any_of(seen_, [](const Seen& seen) { return (seen.types & both) == both; })) {
    sorter_.rewind();
    for (auto records = sorter_.next(); !records.empty(); records = sorter_.next())
      nester_->look_ahead(records);
    nester_->end_look_ahead();
  }
  sorter_.rewind();
  ahead_ = sorter_.next();
  end_ns_ = ahead_.empty() ? 0 : ahead_.front().ts;
}

void CallLog::add_samples(std::span<const CallRecord> records, CallBatch& batch) const {
  for (const auto& record : records) {
    if (record.type < CallRecord::Type::sample)
      continue;
    const auto& thread = threads_[record.track];
    auto& added = batch.samples.emplace_back(Sample{
        record.ts, thread.pid, thread.tid, paths_.empty() ? record.what : paths_[record.what]});
    if (record.type == CallRecord::Type::counted)
      added.count = static_cast<std::uint64_t>(record.amount);
    else
      added.weight_ns = record.amount;
  }
}

std::shared_ptr<const CallBatch> CallLog::next(Diagnostics& diagnostics) {
  if (nester_ && ahead_.empty())
    return nullptr;
  auto batch = std::make_shared<CallBatch>();
  if (!nester_)
    start(*batch, diagnostics);
  batch->begin_ns = end_ns_;
  nester_->add(ahead_);
  add_samples(ahead_, *batch);
  if (!ahead_.empty())
    end_ns_ = ahead_.back().ts;
  ahead_ = sorter_.next();
  for (auto& [track, events] : nester_->take(ahead_.empty() ? CallNester::never : end_ns_)) {
    end_ns_ = std::max(end_ns_, events.back().ts);
    batch->calls.push_back({threads_[track].pid, threads_[track].tid, std::move(events)});
  }
  batch->end_ns = end_ns_;
  if (ahead_.empty())
    nester_->count(diagnostics);
  return batch;
}

} // namespace ergon::traces

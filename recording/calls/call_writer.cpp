#include <ergon/recording/calls/call_writer.hpp>

#include <ergon/recording/calls/call_codec.hpp>
#include <ergon/recording/threads/thread_names.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

constexpr auto call_schema = R"(
CREATE TABLE symbols (id INTEGER PRIMARY KEY, name TEXT, module TEXT, origin TEXT, named INTEGER);
CREATE TABLE stacks (id INTEGER PRIMARY KEY, caller INTEGER, symbol INTEGER);
CREATE TABLE call_blocks (id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER, first_ns INTEGER,
  last_ns INTEGER, least_depth INTEGER, last_depth INTEGER, events INTEGER, has_cpu INTEGER,
  head BLOB, data BLOB);
)";

/// How many blocks' worth of events may wait, over all threads, for their blocks to fill.
constexpr std::size_t most_waiting_blocks = 32;

} // namespace

void CallWriter::add(const CallBatch& batch) {
  if (!std::exchange(has_tables_, true))
    writer_.database().execute(call_schema);
  add_names(batch);
  if (const ProbeCost probe{batch.probe_inside_ns, batch.probe_outside_ns};
      probe != probe_ && !batch.calls.empty()) {
    flush_calls();
    probe_ = probe;
  }
  for (const auto& calls : batch.calls)
    add_calls(calls);
  for (const auto& sample : batch.samples) {
    samples_.push_back(sample);
    if (samples_.size() >= block_events_)
      flush_samples();
  }
}

void CallWriter::add_names(const CallBatch& batch) {
  const auto& database = writer_.database();
  if (!batch.symbols.empty() || !batch.renamed.empty()) {
    Statement replace{database, "REPLACE INTO symbols VALUES (?, ?, nullif(?, ''), ?, ?)"};
    const auto write = [&](std::int64_t id, const Symbol& symbol) {
      replace
          .with(id, symbol.name, symbol.module,
                origin_names.at(static_cast<std::size_t>(symbol.origin)), symbol.named ? 1 : 0)
          .next();
    };
    for (const auto& symbol : batch.symbols)
      write(++symbols_, symbol);
    for (const auto& [id, symbol] : batch.renamed) {
      if (id == 0 || id > symbols_)
        throw Error{"a symbol that was never given is renamed"};
      write(id, symbol);
    }
  }
  if (!batch.stacks.empty()) {
    Statement insert{database, "INSERT INTO stacks VALUES (?, nullif(?, 0), ?)"};
    for (const auto& stack : batch.stacks)
      insert.with(++stacks_, std::int64_t{stack.caller}, std::int64_t{stack.symbol}).next();
  }
  write_threads(database, batch);
}

void CallWriter::add_calls(const ThreadCalls& calls) {
  std::span events{calls.events};
  std::span cpu_ns{calls.cpu_ns};
  if (!cpu_ns.empty() && cpu_ns.size() != events.size())
    throw Error{"a thread's calls have the CPU time of only some of their events"};
  auto& thread = threads_[{calls.pid, calls.tid}];
  auto& waiting = thread.waiting;
  waiting.pid = calls.pid;
  waiting.tid = calls.tid;
  if (!events.empty() && waiting.cpu_ns.empty() != cpu_ns.empty())
    write_waiting(thread);
  while (!events.empty()) {
    // A block repeats the open calls, so a deep stack takes a longer block.
    const auto full = std::max(block_events_, 2 * thread.position.open.size());
    const auto count = std::min(events.size(), full - waiting.events.size());
    const auto cpu_count = std::min(cpu_ns.size(), count);
    if (waiting.events.empty() && 2 * count >= full) {
      write_block(thread, events.first(count), cpu_ns.first(cpu_count));
    } else {
      waiting.events.insert(waiting.events.end(), events.data(), events.data() + count);
      waiting.cpu_ns.insert(waiting.cpu_ns.end(), cpu_ns.data(), cpu_ns.data() + cpu_count);
      waiting_events_ += count;
      if (waiting.events.size() == full)
        write_waiting(thread);
    }
    events = events.subspan(count);
    cpu_ns = cpu_ns.subspan(cpu_count);
  }
  if (waiting_events_ > most_waiting_blocks * block_events_)
    flush_calls();
}

void CallWriter::write_block(Thread& thread, std::span<const CallEvent> events,
                             std::span<const std::int64_t> cpu_ns) {
  auto& position = thread.position;
  if (!std::exchange(thread.started, true) ||
      (position.open.empty() && events.front().ts > position.ts))
    position.ts = events.front().ts;
  if (!cpu_ns.empty() && (!thread.had_cpu || position.open.empty()))
    position.cpu_ns = cpu_ns.front();
  thread.had_cpu = !cpu_ns.empty();
  const auto start = position;
  auto& slice = builder_.build(position, events, cpu_ns);
  slice.probe = probe_;
  if (!TimeRange{}.holds(start.ts) || !TimeRange{}.holds(position.ts))
    throw Error{"a call's time is too far from zero to be recorded"};

  if (!compressor_)
    compressor_.emplace();
  Statement insert{writer_.database(),
                   "INSERT INTO call_blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  bytes_.clear();
  encode_head(start, builder_.exits(), slice, bytes_);
  insert.with(thread.waiting.pid, thread.waiting.tid, start.ts, position.ts,
              std::ssize(start.open) - std::ssize(builder_.exits()), std::ssize(position.open),
              std::ssize(events), thread.had_cpu ? 1 : 0,
              Blob{compressor_->compress(bytes_.view())});
  insert.add(Blob{compressor_->compress(encode_calls(start, events, cpu_ns, room_))});
  insert.next();
}

void CallWriter::write_waiting(Thread& thread) {
  auto& waiting = thread.waiting;
  if (waiting.events.empty())
    return;
  write_block(thread, waiting.events, waiting.cpu_ns);
  waiting_events_ -= waiting.events.size();
  waiting = {waiting.pid, waiting.tid};
}

void CallWriter::flush_calls() {
  for (auto& [key, thread] : threads_)
    write_waiting(thread);
  std::erase_if(threads_, [](const auto& entry) { return entry.second.position.open.empty(); });
}

void CallWriter::flush_samples() {
  if (samples_.empty())
    return;
  const auto [first, last] = std::ranges::minmax(samples_, {}, &Sample::ts);
  if (!TimeRange{}.holds(first.ts) || !TimeRange{}.holds(last.ts))
    throw Error{"a sample's time is too far from zero to be recorded"};
  bytes_.clear();
  encode_samples(samples_, bytes_);
  writer_.add_block(samples_stream, {first.ts, last.ts}, samples_.size(), bytes_.view());
  samples_.clear();
}

void CallWriter::flush() {
  flush_calls();
  flush_samples();
}

} // namespace ergon::recording

#include <ergon/recording/calls/call_store.hpp>

#include <ergon/recording/file/compression.hpp>
#include <ergon/recording/threads/thread_names.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

void widen(std::optional<TimeRange>& range, std::optional<TimeRange> more) {
  if (range && more)
    range = {std::min(range->first_ns, more->first_ns), std::max(range->last_ns, more->last_ns)};
  else if (more)
    range = more;
}

} // namespace

CallStore::CallStore(const Reader& reader) : reader_{reader} {
  const auto& database = reader.database();
  if (!Statement{database, "SELECT 1 FROM sqlite_schema WHERE name = 'call_blocks'"}.next())
    return;
  ThreadMap threads;
  reader.decoding([&] {
    read_names();
    read_blocks(threads);
  });
  read_threads(threads);
  for (auto& [key, thread] : threads) {
    std::tie(thread.pid, thread.tid) = key;
    threads_.push_back(std::move(thread));
  }
  samples_extent_ = reader.extent(samples_stream);
  widen(extent_, calls_extent_);
  widen(extent_, samples_extent_);
  if (extent_)
    widen(extent_, reader.extent(streams::frames));
  heads_.emplace(database, "SELECT head FROM call_blocks WHERE id = ?");
  events_.emplace(database, "SELECT data FROM call_blocks WHERE id = ?");
}

void CallStore::read_names() {
  for (Statement symbols{reader_.database(),
                         "SELECT name, module, origin, named FROM symbols ORDER BY id"};
       symbols.next();) {
    const auto origin = std::ranges::find(origin_names, symbols.text(2)) - origin_names.begin();
    names_.add(Symbol{std::string{symbols.text(0)}, std::string{symbols.text(1)},
                      static_cast<Symbol::Origin>(origin % std::ssize(origin_names)),
                      symbols.integer(3) != 0});
  }
  for (Statement stacks{reader_.database(), "SELECT caller, symbol FROM stacks ORDER BY id"};
       stacks.next();) {
    try {
      names_.add(
          Stack{static_cast<StackId>(stacks.integer(0)), static_cast<SymbolId>(stacks.integer(1))});
    } catch (const Error& error) {
      throw BadBlock{error.what()};
    }
  }
}

void CallStore::read_blocks(ThreadMap& threads) {
  Statement rows{reader_.database(), "SELECT pid, tid, id, first_ns, last_ns, least_depth, "
                                     "last_depth, events, has_cpu FROM call_blocks ORDER BY id"};
  while (rows.next()) {
    const CallBlock block{rows.integer(2),
                          {rows.integer(3), rows.integer(4)},
                          static_cast<std::size_t>(rows.integer(5)),
                          static_cast<std::size_t>(rows.integer(6)),
                          rows.integer(7)};
    if (!TimeRange{}.holds(block.range.first_ns) ||
        !TimeRange{block.range.first_ns}.holds(block.range.last_ns))
      throw BadBlock{"the times of its calls are out of range"};
    threads[{static_cast<int>(rows.integer(0)), static_cast<int>(rows.integer(1))}]
        .blocks.push_back(block);
    widen(calls_extent_, block.range);
    lacks_cpu_clock_ = lacks_cpu_clock_ || rows.integer(8) == 0;
  }
}

void CallStore::read_threads(ThreadMap& threads) const {
  const ThreadNames names{reader_};
  for (const auto& recorded : names.threads()) {
    auto& thread = threads[{recorded.pid, recorded.tid}];
    thread.name = recorded.name;
    thread.targets = recorded.targets;
  }
}

const CallThread* CallStore::find_thread(int pid, int tid) const {
  const auto found =
      std::ranges::lower_bound(threads_, std::pair{pid, tid}, {}, [](const CallThread& thread) {
        return std::pair{thread.pid, thread.tid};
      });
  return found != threads_.end() && found->pid == pid && found->tid == tid ? &*found : nullptr;
}

bool CallStore::takes(const ThreadChoice& choice, const Sample& sample) const {
  if (choice.all())
    return true;
  const auto* thread = find_thread(sample.pid, sample.tid);
  return thread != nullptr ? choice.takes(*thread) : choice.takes({sample.pid, sample.tid});
}

std::vector<CallProcess> CallStore::processes() const {
  std::vector<CallProcess> processes;
  for (const auto& thread : threads_) {
    if (thread.blocks.empty())
      continue;
    if (processes.empty() || processes.back().pid != thread.pid) {
      const auto* leader = find_thread(thread.pid, thread.pid);
      processes.push_back({thread.pid, leader == nullptr ? "" : leader->name});
    }
    processes.back().threads.push_back(&thread);
  }
  return processes;
}

std::string_view CallStore::unpack(std::optional<Statement>& column, std::int64_t id) const {
  if (!column || !column->with(id).next())
    throw BadBlock{"a block of calls is missing"};
  decompress(column->text(0), bytes_);
  return bytes_;
}

void CallStore::read_head(const CallBlock& block, CallBlockHead& head) const {
  reader_.decoding([&] {
    decode_head(ByteReader{unpack(heads_, block.id)}, block.range, names_.symbol_count(), head);
  });
}

void CallStore::read_events(const CallBlock& block, ThreadCalls& calls) const {
  reader_.decoding(
      [&] { decode_calls(unpack(events_, block.id), block.range, names_.symbol_count(), calls); });
}

} // namespace ergon::recording

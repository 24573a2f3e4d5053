#include <ergon/sensors/probe/arena_reader.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <csignal>

namespace ergon {

namespace {

constexpr auto chunk_words =
    static_cast<std::uint32_t>(std::tuple_size_v<decltype(probe::Chunk::words)>);

template <std::size_t Words>
void give_back(std::array<std::atomic<std::uint64_t>, Words>& taken, std::uint32_t position) {
  taken[position / 64] &= ~(std::uint64_t{1} << position % 64);
}

template <class Item>
std::vector<Item> split_off(std::vector<Item>& items, std::size_t kept) {
  if (kept == 0)
    return std::exchange(items, {});
  kept = std::min(kept, items.size());
  std::vector<Item> rest{items.begin() + static_cast<std::ptrdiff_t>(kept), items.end()};
  items.resize(kept);
  return rest;
}

} // namespace

ArenaReader::ArenaReader(probe::Arena& arena, const CallSettings& settings, bool cycle_stamps)
    : arena_{arena}, cpu_time_{settings.cpu_time}, names_{arena, settings}, clock_{cycle_stamps} {
  arena.rules = {.cycle_stamps = cycle_stamps,
                 .cpu_time = settings.cpu_time,
                 .asks =
                     !settings.roots.empty() || !settings.only.empty() || !settings.skip.empty(),
                 .rooted = !settings.roots.empty(),
                 .spawned = settings.spawned,
                 .depth = settings.depth.value_or(probe::most_depth)};
  allow_more();
}

void ArenaReader::allow_more() {
  constexpr std::uint32_t window = 1024;
  static_assert(probe::most_streams + window < probe::most_chunks);
  arena_.chunks_allowed = arena_.chunks_drawn + window;
  if (arena_.sleepers.exchange(0) != 0)
    probe::wake_all(arena_.chunks_allowed);
}

bool ArenaReader::claim_chunk(std::uint32_t chunk_plus_one, Thread& thread) {
  const auto chunk = chunk_plus_one - 1;
  if (chunk >= probe::most_chunks || chunks_read_[chunk])
    return false;
  chunks_read_[chunk] = true;
  thread.chunk = chunk;
  thread.position = 0;
  return true;
}

std::vector<ArenaReader::Thread> ArenaReader::find_new_threads() {
  std::vector<Thread> found;
  for (std::uint32_t word = 0; word < arena_.streams_taken.size(); ++word) {
    for (auto bits = arena_.streams_taken[word].load(); bits != 0; bits &= bits - 1) {
      Thread thread{word * 64 + static_cast<std::uint32_t>(std::countr_zero(bits))};
      const auto& stream = arena_.streams[thread.stream];
      const auto first = streams_read_[thread.stream] ? 0 : stream.first.load();
      thread.begin_stamp = stream.begin_stamp;
      // One that began during this search waits, or we could find it and miss the one before it.
      if (first == 0 || thread.begin_stamp >= clock_.stamp() || !claim_chunk(first, thread))
        continue;
      streams_read_[thread.stream] = true;
      auto& [tid, pid, name, rows] = thread.info = {stream.tid, std::max(0, stream.pid.load())};
      const auto home = stream.pid_namespace.load();
      thread.our_ids = (home == pid_namespace_ || home == 0) && tid > 0 && tid < tid_limit;
      tid = thread.our_ids ? tid : tid_limit + foreign_threads_++ % tid_limit;
      thread.our_ids = thread.our_ids && home != 0;
      found.push_back(std::move(thread));
    }
  }
  std::ranges::sort(found, {}, &Thread::begin_stamp);
  return found;
}

void ArenaReader::tell_name(Thread& thread) {
  const auto copy = arena_.streams[thread.stream].name;
  const std::string name{copy.begin(), std::ranges::find(copy, '\0')};
  if (std::exchange(thread.info.name, name) != name || thread.ts == 0)
    infos_.push_back(thread.info);
}

ThreadCalls& ArenaReader::room_for(Thread& thread, std::size_t events) {
  const bool started = thread.block != no_block;
  if (!started || calls_[thread.block].events.size() + events > CallBlocks::block_events) {
    thread.block = calls_.size();
    return calls_.emplace_back(ThreadCalls{thread.info.pid, thread.info.tid,
                                           started ? blocks->take() : std::vector<CallEvent>{}});
  }
  // Most threads make few calls. One that proves busy moves to a block, and so does not allocate.
  auto& held = calls_[thread.block].events;
  if (held.size() >= chunk_words && held.capacity() < CallBlocks::block_events) {
    const auto few = std::exchange(held, blocks->take());
    held.assign(few.begin(), few.end());
  }
  return calls_[thread.block];
}

void ArenaReader::close_down_to(Thread& thread, std::uint32_t depth) {
  if (depth >= thread.depth)
    return;
  const std::size_t exits = std::exchange(thread.depth, depth) - depth;
  auto& calls = room_for(thread, exits);
  calls.events.insert(calls.events.end(), exits, {thread.ts, 0});
  calls.cpu_ns.insert(calls.cpu_ns.end(), cpu_time_ ? exits : 0, thread.cpu_ns);
  held_ += exits;
}

/// Decodes up to `used`, or to the first event that is not one entry or one exit. No branch here
/// depends on which of the two an event is, since that cannot be predicted.
template <bool WithCpu>
void ArenaReader::decode(Thread& thread, std::uint32_t used, Diagnostics& diagnostics) {
  constexpr std::uint32_t step = WithCpu ? 2 : 1;
  static thread_local std::array<CallEvent, chunk_words> events;
  static thread_local std::array<std::int64_t, chunk_words> cpu_times;
  const auto& words = arena_.chunks[thread.chunk].words;
  const auto clock = clock_;
  const auto* symbols = names_.symbols();
  // What is stamped a moment before a cut can be written after it.
  auto ts = std::max(thread.ts, cut_ns_);
  auto depth = thread.depth;
  auto position = thread.position;
  std::size_t made = 0;
  std::uint32_t code = 0;
  bool plain = true;
  for (auto* event = events.data(); position + step <= used; ++made) {
    const auto word = words[position].load(std::memory_order_relaxed);
    ts = std::max(ts, clock.ns_of_event(word));
    if constexpr (WithCpu)
      cpu_times[made] = thread.cpu_ns = std::max(
          thread.cpu_ns, static_cast<std::int64_t>(words[position + 1].load() % (1ULL << 60)));
    position += step;
    code = static_cast<std::uint32_t>(word) % (2 * probe::exit_code);
    const std::uint32_t entry = (code >> probe::name_bits) - 1;
    const auto symbol = symbols[code & entry] & entry;
    const auto fault = (entry & static_cast<std::uint32_t>(symbol == 0)) |
                       (~entry & ((code - probe::exit_code + 1) ^ depth));
    if (fault != 0) [[unlikely]] {
      plain = false;
      break;
    }
    depth += (entry & 2) - 1;
    *event++ = {ts, symbol};
  }
  if (!plain && code < probe::exit_code) {
    events[made++] = {ts, names_.add(code, diagnostics)};
    ++depth;
  }
  auto& calls = room_for(thread, made);
  calls.events.insert(calls.events.end(), events.data(), events.data() + made);
  calls.cpu_ns.insert(calls.cpu_ns.end(), cpu_times.data(),
                      cpu_times.data() + (WithCpu ? made : 0));
  held_ += made;
  thread.ts = ts;
  thread.depth = depth;
  thread.position = position;
  if (!plain && code >= probe::exit_code)
    close_down_to(thread, code - probe::exit_code);
}

void ArenaReader::read(Thread& thread, Diagnostics& diagnostics) {
  for (;;) {
    const auto current = thread.chunk;
    const auto next = arena_.chunks[current].next.load();
    const auto used = std::min(arena_.chunks[current].used.load(), chunk_words);
    while (thread.position + (cpu_time_ ? 1 : 0) < used)
      cpu_time_ ? decode<true>(thread, used, diagnostics)
                : decode<false>(thread, used, diagnostics);
    if (!claim_chunk(next, thread))
      return;
    chunks_done_.push_back(current);
  }
}

bool ArenaReader::has_ended(const Thread& thread, bool ask_kernel) const {
  // Only the futex word is read. The C library would follow pointers in the mutex.
  auto& word = arena_.streams[thread.stream].life.__data.__lock;
  if ((std::atomic_ref{word}.load() & FUTEX_OWNER_DIED) != 0)
    return true;
  // The kernel leaves it unmarked when a thread other than the first calls exec.
  return ask_kernel && thread.our_ids && ::tgkill(thread.info.pid, thread.info.tid, 0) != 0 &&
         errno == ESRCH;
}

void ArenaReader::finish(Thread& thread, std::int64_t by_ns, Diagnostics& diagnostics) {
  auto& stream = arena_.streams[thread.stream];
  read(thread, diagnostics);
  tell_name(thread);
  if (const auto stamp = stream.end_stamp.load(); stamp != 0) {
    by_ns = std::min(by_ns, clock_.ns_of_stamp(stamp));
    thread.cpu_ns = std::max(thread.cpu_ns, stream.end_cpu_ns % (std::int64_t{1} << 60));
  }
  thread.ts = std::max({thread.ts, by_ns, cut_ns_});
  diagnostics.count(Anomaly::calls_repaired, thread.depth);
  close_down_to(thread, 0);
  chunks_done_.push_back(thread.chunk);
  stream.first = 0;
  streams_read_[thread.stream] = false;
  give_back(arena_.streams_taken, thread.stream);
}

void ArenaReader::take_counts(Diagnostics& diagnostics) {
  constexpr std::array anomalies{Anomaly::calls_lost, Anomaly::calls_too_deep,
                                 Anomaly::calls_repaired, Anomaly::call_ends_unmatched};
  for (std::size_t which = 0; which < anomalies.size(); ++which)
    if (const auto times = arena_.counts[which].exchange(0) % (1ULL << 40); times != 0)
      diagnostics.count(anomalies[which], times);
}

void ArenaReader::drain(Diagnostics& diagnostics, std::optional<std::int64_t> tick_ns) {
  clock_.synchronise();
  for (auto& thread : find_new_threads()) {
    // Its tid has been in use before an exec, or by a thread that has ended.
    if (auto before = threads_.extract(thread.info.tid)) {
      finish(before.mapped(), clock_.ns_of_stamp(thread.begin_stamp), diagnostics);
      thread.ts = before.mapped().ts;
    }
    if (thread.info.tid >= tid_limit && !cpu_time_)
      diagnostics.notice("threads in another pid namespace get made-up tids, so functions "
                         "get joules only with --cpu-time");
    tell_name(threads_[thread.info.tid] = thread);
  }
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    if (has_ended(entry->second, tick_ns.has_value())) {
      finish(entry->second, tick_ns.value_or(clock_.now_ns()), diagnostics);
      entry = threads_.erase(entry);
    } else {
      read(entry++->second, diagnostics);
    }
  }
  for (const auto chunk : std::exchange(chunks_done_, {})) {
    arena_.chunks[chunk].used.store(0, std::memory_order_relaxed);
    arena_.chunks[chunk].next.store(0, std::memory_order_relaxed);
    chunks_read_[chunk] = false;
    give_back(arena_.chunks_taken, chunk);
  }
  take_counts(diagnostics);
}

CallBatch ArenaReader::cut(std::int64_t end_ns) {
  end_ns = std::max(end_ns, cut_ns_);
  const auto cost_ns = [this](std::uint64_t thousandths) {
    constexpr double most_ns = 100'000;
    return std::min(
        most_ns, std::round(static_cast<double>(thousandths) / 100 * clock_.ns_per_stamp()) / 10);
  };
  CallBatch batch{.begin_ns = std::exchange(cut_ns_, end_ns),
                  .end_ns = end_ns,
                  .symbols = names_.take_new(),
                  .threads = std::exchange(infos_, {}),
                  .calls = std::exchange(calls_, {}),
                  .probe_inside_ns = cost_ns(arena_.cost_inside)};
  batch.probe_outside_ns = std::max(0.0, cost_ns(arena_.cost_whole) - batch.probe_inside_ns);
  held_ = 0;
  for (auto& calls : batch.calls) {
    const auto kept = static_cast<std::size_t>(
        std::ranges::upper_bound(calls.events, end_ns, {}, &CallEvent::ts) - calls.events.begin());
    if (kept == calls.events.size())
      continue;
    held_ += calls.events.size() - kept;
    calls_.push_back(
        {calls.pid, calls.tid, split_off(calls.events, kept), split_off(calls.cpu_ns, kept)});
  }
  std::erase_if(batch.calls, [](const ThreadCalls& calls) { return calls.events.empty(); });
  for (auto& [tid, thread] : threads_)
    thread.block = no_block;
  return batch;
}

} // namespace ergon

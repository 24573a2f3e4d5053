#include <ergon/sensors/probe/library/hooks.hpp>

#include <ergon/sensors/probe/library/lifetime.hpp>
#include <ergon/sensors/probe/library/link.hpp>
#include <ergon/sensors/probe/library/names.hpp>
#include <ergon/sensors/probe/library/unwinding.hpp>

namespace ergon::probe {

namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Keeps the compiler from moving memory accesses across a point that a signal handler may see.
[[gnu::always_inline]] inline void in_order() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

Moment read_clocks() {
  const auto cpu_ns = recorder.rules.cpu_time ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
  return {read_stamp(recorder.rules.cycle_stamps), cpu_ns};
}

/// An event that a signal handler has interrupted is recorded first, so it takes that one's time.
Moment now() {
  const auto moment = read_clocks();
  in_order();
  const auto& thread = this_thread;
  return thread.deferred.load(relaxed) == 0 ? moment : thread.workspace->deferred[0].moment;
}

[[gnu::always_inline]] inline void put(Chunk& chunk, std::uint32_t used, std::uint32_t code,
                                       std::uint64_t stamp, std::uint32_t words = 1) {
  chunk.words[used].store(stamp << code_bits | code, relaxed);
  chunk.used.store(used + words, std::memory_order_release);
}

void put(std::uint32_t code, Moment moment) {
  auto& chunk = *this_thread.chunk;
  const auto used = chunk.used.load(relaxed) % static_cast<std::uint32_t>(chunk.words.size());
  if (recorder.rules.cpu_time)
    chunk.words[used | 1].store(static_cast<std::uint64_t>(moment.cpu_ns), relaxed);
  put(chunk, used, code, moment.stamp, recorder.rules.cpu_time ? 2 : 1);
}

/// Records an event, at present unless it has a moment. A wait for room becomes a call of its own,
/// so that no function of the program is charged for it.
void record(std::uint32_t code, const Moment* moment = nullptr) {
  auto& thread = this_thread;
  if (thread.chunk->used.load(relaxed) >= thread.chunk->words.size()) {
    const auto before = now();
    if (next_chunk(thread)) {
      put(waiting_name, before);
      put(exit_code + thread.top->depth, moment != nullptr ? *moment : now());
    }
  }
  put(code, moment != nullptr ? *moment : now());
}

/// Fills in a call on top of `parent`, and returns whether it is to be recorded.
[[gnu::always_inline]] inline bool stack_on(OpenCall* parent, const Call& call, Identity identity) {
  const auto verdict = static_cast<Verdict>(identity >> name_bits);
  const bool beneath_root = parent->beneath_root || verdict == Verdict::root;
  const bool kept =
      beneath_root && verdict != Verdict::skip && parent->depth < recorder.rules.depth;
  const auto hosts = call.stack == parent->call.stack ? parent->hooks : 0;
  parent[1] = {call, hosts | hook_bit(call), parent->depth + (kept ? 1U : 0U), beneath_root};
  in_order();
  return kept;
}

/// Closes the calls above `open`. All but `proper` of them have missed their exits.
void unwind_to(OpenCall* open, const Moment* moment = nullptr, std::uint32_t proper = 0) {
  auto& thread = this_thread;
  const auto closed = thread.top->depth - open->depth;
  if (closed > proper)
    count(Count::repaired, closed - proper);
  if (closed > 0)
    record(exit_code + open->depth, moment);
  thread.too_deep = open == thread.top ? thread.too_deep : 0;
  thread.top = open;
}

void enter(Call call, Identity identity, const Moment* moment = nullptr) {
  auto& thread = this_thread;
  if (call.site == scope_mark) {
    unwind_to(moment != nullptr ? thread.top : open_at(thread.top, call.stack));
    call = {scope_mark, thread.top->call.site, thread.top->call.stack, 0};
  } else if (moment == nullptr) {
    unwind_to(caller_of(thread.top, call));
  }
  if (thread.top == thread.last) {
    ++thread.too_deep;
    if (thread.top->beneath_root && thread.top->depth < recorder.rules.depth)
      count(Count::too_deep);
    return;
  }
  if (stack_on(thread.top, call, identity))
    record(identity % most_names, moment);
  ++thread.top;
}

void leave(const Call& call, const Moment* moment = nullptr) {
  auto& thread = this_thread;
  if (thread.too_deep > 0 && call.stack <= thread.top->call.stack) {
    --thread.too_deep;
    return;
  }
  OpenCall* ended = nullptr;
  if (call.site == scope_mark) {
    ended = moment != nullptr ? thread.top : open_at(thread.top, call.stack);
    ended = ended->call.function == scope_mark ? ended : nullptr;
  } else {
    ended = plainly_ends(thread.top, call) ? thread.top : ended_by(thread.top, call);
  }
  if (ended != nullptr)
    unwind_to(ended - 1, moment, ended->depth - ended[-1].depth);
  else
    count(Count::unmatched);
}

Identity identify(const Call& call) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return call.site == scope_mark ? identify_scope(reinterpret_cast<const char*>(call.function))
                                 : identify_function(call.function);
}

/// Whether the hook that is marked as at work will go on, since we are in a signal handler that
/// has interrupted it. It will not if a handler has jumped out.
bool interrupts_hook(Address stack) {
  constexpr Address least_signal_frame = 1024;
  const auto busy = this_thread.busy;
  return busy != 0 && (stack + least_signal_frame < busy || on_signal_stack());
}

void defer(const Call& call, bool entry) {
  auto& thread = this_thread;
  const auto identity = entry ? identify(call) : 0;
  const Shield shield;
  if (thread.deferred < thread.workspace->deferred.size())
    thread.workspace->deferred[thread.deferred++] = {call, read_clocks(), identity};
  else
    count(Count::lost);
}

[[gnu::always_inline]] inline void finish_hook() {
  in_order();
  this_thread.busy = 0;
  in_order();
  if (this_thread.deferred.load(relaxed) != 0) [[unlikely]]
    replay_deferred();
}

/// Deals with any event. The hooks themselves know only the commonest.
[[gnu::noinline]] void handle(Address function, Address site, Address stack, Address hook,
                              bool entry) {
  auto& thread = this_thread;
  const Call call{function, site, stack, hook};
  if (thread.shielded || (thread.epoch != *recorder.epoch && !prepare_thread()))
    return;
  if (interrupts_hook(stack)) {
    defer(call, entry);
    return;
  }
  if (thread.deferred.load(relaxed) != 0)
    replay_deferred();
  thread.busy = stack;
  in_order();
  if (entry)
    enter(call, identify(call));
  else
    leave(call);
  finish_hook();
}

/// Marks a hook as at work, if it needs nothing but the cycle counter and a word of the chunk.
[[gnu::always_inline]] inline bool begin_plain_hook(Address stack) {
  auto& thread = this_thread;
  const auto epoch = recorder.epoch.load(relaxed)->load(relaxed);
  if ((thread.busy | thread.deferred.load(relaxed) | (thread.epoch ^ epoch)) != 0 ||
      !recorder.plain)
    return false;
  thread.busy = stack;
  in_order();
  return true;
}

[[gnu::always_inline]] inline void put_plainly(Chunk& chunk, std::uint32_t used,
                                               std::uint32_t code) {
  auto stamp = read_stamp(true);
  in_order();
  if (this_thread.deferred.load(relaxed) != 0) [[unlikely]]
    stamp = this_thread.workspace->deferred[0].moment.stamp;
  put(chunk, used, code, stamp);
}

[[gnu::always_inline]] inline bool enter_plainly(const Call& call) {
  auto* top = this_thread.top;
  auto& chunk = *this_thread.chunk;
  const auto used = chunk.used.load(relaxed);
  const auto identity = known_functions.known(known_functions.entry(call.function), call.function);
  if (identity == 0 || used >= chunk.words.size() || top == this_thread.last ||
      !plainly_within(*top, call)) [[unlikely]]
    return false;
  if (stack_on(top, call, identity))
    put_plainly(chunk, used, identity % most_names);
  this_thread.top = top + 1;
  return true;
}

[[gnu::always_inline]] inline bool leave_plainly(const Call& call) {
  auto* top = this_thread.top;
  auto& chunk = *this_thread.chunk;
  const auto used = chunk.used.load(relaxed);
  if (used >= chunk.words.size() || top == this_thread.last || !plainly_ends(top, call))
      [[unlikely]]
    return false;
  if (top->depth != top[-1].depth)
    put_plainly(chunk, used, exit_code + top[-1].depth);
  this_thread.top = top - 1;
  return true;
}

template <bool Entry>
[[gnu::always_inline]] inline void run_hook(void* function, void* site, void* stack, void* hook) {
  const Call call{reinterpret_cast<Address>(function), reinterpret_cast<Address>(site),
                  reinterpret_cast<Address>(stack), reinterpret_cast<Address>(hook)};
  if (begin_plain_hook(call.stack)) [[likely]] {
    if (Entry ? enter_plainly(call) : leave_plainly(call)) [[likely]] {
      finish_hook();
      return;
    }
    this_thread.busy = 0;
  }
  handle(call.function, call.site, call.stack, call.hook, Entry);
}

} // namespace

[[gnu::noinline]] void replay_deferred() {
  auto& thread = this_thread;
  const Shield shield;
  for (std::uint64_t next = 0; next < thread.deferred; ++next) {
    const auto& event = thread.workspace->deferred[next];
    if (event.identity != 0)
      enter(event.call, event.identity, &event.moment);
    else
      leave(event.call, &event.moment);
  }
  thread.deferred = 0;
}

void close_all() {
  unwind_to(this_thread.workspace->calls.data());
}

} // namespace ergon::probe

void __cyg_profile_func_enter(void* function, void* site) {
  ergon::probe::run_hook<true>(function, site, __builtin_dwarf_cfa(), __builtin_return_address(0));
}

void __cyg_profile_func_exit(void* function, void* site) {
  ergon::probe::run_hook<false>(function, site, __builtin_dwarf_cfa(), __builtin_return_address(0));
}

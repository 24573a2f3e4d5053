#include <ergon/recording/threads/event_codec.hpp>

#include <ergon/recording/file/format.hpp>

namespace ergon::recording {

namespace {

/// Packs an event's three small members into one number.
constexpr unsigned state_shift = 3;
constexpr unsigned io_wait_shift = 8;

template <class Enum>
Enum checked(std::uint64_t number, Enum last) {
  if (number > static_cast<std::uint64_t>(last))
    throw BadBlock{"a block holds an unknown kind of event or state"};
  return static_cast<Enum>(number);
}

std::int64_t take_time_after(ByteReader& bytes, std::int64_t earlier_ns) {
  std::int64_t ns = 0;
  if (__builtin_add_overflow(earlier_ns, bytes.take_signed(), &ns) || !TimeRange{}.holds(ns))
    throw BadBlock{"a block holds a time that is out of range"};
  return ns;
}

std::int32_t take_int(ByteReader& bytes) {
  return static_cast<std::int32_t>(bytes.take_signed());
}

/// A count is checked before room is made for it, since an item takes more room than its bytes.
std::size_t take_count_to(ByteReader& bytes, std::size_t most) {
  return bytes.take_below(std::min(bytes.size(), most + 1));
}

void expect_end(const ByteReader& bytes) {
  if (!bytes.empty())
    throw BadBlock{"a block goes on after its end"};
}

} // namespace

void encode_events(std::span<const SchedEvent> events, ByteWriter& bytes) {
  bytes.add_unsigned(events.size());
  // Times are noise and the rest repeats, so they compress better apart.
  std::int64_t previous_ns = 0;
  for (const auto& event : events)
    bytes.add_signed(event.ts - std::exchange(previous_ns, event.ts));
  for (const auto& event : events) {
    bytes.add_unsigned(static_cast<unsigned>(event.type) |
                       static_cast<unsigned>(event.state) << state_shift |
                       static_cast<unsigned>(event.io_wait) << io_wait_shift);
    bytes.add_signed(event.cpu);
    bytes.add_signed(event.tid);
    bytes.add_signed(event.other);
  }
}

void decode_events(ByteReader bytes, std::vector<SchedEvent>& events) {
  events.resize(take_count_to(bytes, most_block_events));
  std::int64_t previous_ns = 0;
  for (auto& event : events)
    event.ts = previous_ns = take_time_after(bytes, previous_ns);
  for (auto& event : events) {
    const auto head = bytes.take_unsigned();
    event.type = checked(head % (1U << state_shift), SchedEvent::Type::lost);
    event.state = checked(head % (1U << io_wait_shift) >> state_shift, ThreadState::off_cpu);
    event.io_wait = checked(head >> io_wait_shift, IoWait::yes);
    event.cpu = static_cast<std::int16_t>(bytes.take_signed());
    event.tid = take_int(bytes);
    event.other = take_int(bytes);
  }
  expect_end(bytes);
}

void encode_states(std::span<const StateRow> rows, std::int64_t now_ns, ByteWriter& bytes) {
  bytes.add_unsigned(rows.size());
  bytes.add_signed(now_ns);
  std::int64_t previous_tid = 0;
  for (const auto& row : rows) {
    bytes.add_signed(row.tid - std::exchange(previous_tid, row.tid));
    bytes.add_signed(row.ts - now_ns);
    bytes.add_signed(row.dur);
    bytes.add_unsigned(static_cast<unsigned>(row.state));
    bytes.add_unsigned(static_cast<unsigned>(row.io_wait));
    bytes.add_signed(row.cpu);
    bytes.add_signed(row.blocked_function);
    bytes.add_signed(row.waker_tid);
  }
}

void decode_states(ByteReader bytes, std::vector<StateRow>& rows) {
  // Linux has at most 2^22 threads, and each can have two rows pending.
  rows.resize(take_count_to(bytes, 2 << 22));
  const auto now_ns = take_time_after(bytes, 0);
  std::int32_t previous_tid = 0;
  for (auto& row : rows) {
    row.tid = previous_tid =
        static_cast<std::int32_t>(std::int64_t{previous_tid} + take_int(bytes));
    row.ts = take_time_after(bytes, now_ns);
    row.dur = take_time_after(bytes, 0);
    row.state = bytes.take_enum(ThreadState::off_cpu);
    row.io_wait = bytes.take_enum(IoWait::yes);
    row.cpu = static_cast<std::int16_t>(bytes.take_signed());
    row.blocked_function = take_int(bytes);
    row.waker_tid = take_int(bytes);
  }
  expect_end(bytes);
}

} // namespace ergon::recording

#include <ergon/recording/calls/call_codec.hpp>

#include <algorithm>
#include <ranges>

namespace ergon::recording {

namespace {

/// A column holds one byte for each event. This one says that the rest of the number, less itself,
/// is among the varints after the columns. So the common case has no branch that is hard to
/// predict.
constexpr std::uint64_t overflow_byte = 255;

/// Zeros after the columns, so that a symbol of any width is moved as a whole word.
constexpr std::size_t padding = sizeof(SymbolId);

/// A slice is stored if it has at most one node for this many events.
constexpr std::size_t events_per_stored_node = 4;

std::int64_t take_up_to(ByteReader& bytes, std::int64_t most) {
  return static_cast<std::int64_t>(bytes.take_below(static_cast<std::size_t>(most) + 1));
}

SymbolId take_symbol(ByteReader& bytes, std::size_t symbols) {
  return static_cast<SymbolId>(bytes.take_below(symbols) + 1);
}

double take_probe_ns(ByteReader& bytes) {
  const auto ns = bytes.take_double();
  if (std::isnan(ns) || ns < 0 || ns > 1e9)
    throw BadBlock{"a block gives an impossible cost of the probe"};
  return ns;
}

/// Fills a column with the steps of a clock, which never goes back.
template <class Reading>
void encode_steps(std::size_t count, std::int64_t now, Reading reading, char* column,
                  ByteWriter& overflow) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto next = std::max(now, reading(i));
    const auto step = static_cast<std::uint64_t>(next - std::exchange(now, next));
    column[i] = static_cast<char>(std::min(step, overflow_byte));
    if (step >= overflow_byte) [[unlikely]]
      overflow.add_unsigned(step - overflow_byte);
  }
}

template <class Store>
void decode_steps(std::string_view column, TimeRange range, ByteReader& overflow, Store store) {
  auto now = range.first_ns;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const auto step = static_cast<unsigned char>(column[i]);
    now += step;
    if (step == overflow_byte && now <= range.last_ns) [[unlikely]]
      now += take_up_to(overflow, range.last_ns - now);
    store(i, now);
  }
  if (now > range.last_ns)
    throw BadBlock{"a block's events lie outside its time"};
}

} // namespace

void encode_head(const CallPosition& start, std::span<const std::int64_t> exits,
                 const CallSlice& slice, ByteWriter& bytes) {
  bytes.add_double(std::max(0.0, slice.probe.inside_ns));
  bytes.add_double(std::max(0.0, slice.probe.outside_ns));
  bytes.add_unsigned(slice.has_cpu ? 1 : 0);
  bytes.add_unsigned(start.open.size());
  auto ts = start.ts;
  for (const auto& call : std::views::reverse(start.open)) {
    bytes.add_unsigned(call.symbol - 1);
    bytes.add_unsigned(static_cast<std::uint64_t>(std::exchange(ts, call.ts) - call.ts));
  }
  bytes.add_unsigned(exits.size());
  ts = start.ts;
  for (const auto exit : exits)
    bytes.add_unsigned(static_cast<std::uint64_t>(exit - std::exchange(ts, exit)));

  auto nodes = std::span{slice.nodes}.subspan(1);
  std::size_t events = 0;
  for (const auto& node : nodes)
    events += 2 * static_cast<std::size_t>(node.calls);
  if (nodes.size() * events_per_stored_node > events)
    nodes = {};
  bytes.add_unsigned(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    bytes.add_unsigned(i - nodes[i].caller);
    bytes.add_unsigned(nodes[i].symbol - 1);
    bytes.add_unsigned(static_cast<std::uint64_t>(nodes[i].calls));
  }
  for (const auto& node : nodes) {
    bytes.add_unsigned(static_cast<std::uint64_t>(node.ns));
    if (slice.has_cpu)
      bytes.add_unsigned(static_cast<std::uint64_t>(node.cpu_ns));
  }
}

void decode_head(ByteReader bytes, TimeRange range, std::size_t symbols, CallBlockHead& head) {
  auto& slice = head.slice;
  slice.probe.inside_ns = take_probe_ns(bytes);
  slice.probe.outside_ns = take_probe_ns(bytes);
  slice.has_cpu = bytes.take_below(2) == 1;
  head.open.resize(bytes.take_count());
  auto ts = range.first_ns;
  for (auto& call : std::views::reverse(head.open)) {
    call.symbol = take_symbol(bytes, symbols);
    call.ts = ts -= take_up_to(bytes, ts + latest_ns);
  }
  head.exits.resize(bytes.take_below(head.open.size() + 1));
  ts = range.first_ns;
  for (auto& exit : head.exits)
    exit = ts += take_up_to(bytes, range.last_ns - ts);

  slice.nodes.assign(bytes.take_count() + 1, {});
  const auto nodes = std::span{slice.nodes}.subspan(1);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].caller = static_cast<std::uint32_t>(i - bytes.take_below(i + 1));
    nodes[i].symbol = take_symbol(bytes, symbols);
    nodes[i].calls = take_up_to(bytes, block_size_limit);
  }
  for (auto& node : nodes) {
    node.ns = take_up_to(bytes, range.last_ns - range.first_ns);
    node.cpu_ns = slice.has_cpu ? take_up_to(bytes, latest_ns) : 0;
  }
}

std::string_view encode_calls(const CallPosition& start, std::span<const CallEvent> events,
                              std::span<const std::int64_t> cpu_ns, std::string& room) {
  const auto count = events.size();
  SymbolId symbol_bits = 0;
  for (const auto& event : events)
    symbol_bits |= event.symbol;
  const auto symbol_size = std::max<std::size_t>(1, (std::bit_width(symbol_bits) + 7U) / 8);
  ByteWriter rest;
  rest.add_unsigned(count);
  rest.add_unsigned(symbol_size);
  rest.add_unsigned(cpu_ns.empty() ? 0 : 1);
  room = rest.view();
  rest.clear();
  const auto columns = room.size();
  room.resize(columns + count * (symbol_size + (cpu_ns.empty() ? 1 : 2)) + padding);

  auto* column = room.data() + columns;
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(column + i * symbol_size, &events[i].symbol, sizeof(SymbolId));
  column += count * symbol_size;
  encode_steps(count, start.ts, [events](std::size_t i) { return events[i].ts; }, column, rest);
  encode_steps(
      cpu_ns.size(), start.cpu_ns, [cpu_ns](std::size_t i) { return cpu_ns[i]; }, column + count,
      rest);
  return room += rest.view();
}

void decode_calls(std::string_view bytes, TimeRange range, std::size_t symbols,
                  ThreadCalls& calls) {
  ByteReader rest{bytes};
  const auto count = rest.take_count();
  const auto symbol_size = rest.take_below(sizeof(SymbolId) + 1);
  const bool has_cpu = rest.take_below(2) == 1;
  const auto columns = bytes.substr(bytes.size() - rest.size());
  const auto size = count * (symbol_size + (has_cpu ? 2 : 1)) + padding;
  if (symbol_size == 0 || size > columns.size())
    throw BadBlock{"a block ends early"};
  rest = ByteReader{columns.substr(size)};

  calls.events.resize(count);
  calls.cpu_ns.resize(has_cpu ? count : 0);
  auto* const events = calls.events.data();
  const auto mask = ~SymbolId{0} >> 8 * (sizeof(SymbolId) - symbol_size);
  SymbolId greatest = 0;
  decode_steps(columns.substr(count * symbol_size, count), range, rest,
               [&](std::size_t i, std::int64_t ts) {
                 SymbolId symbol = 0;
                 std::memcpy(&symbol, columns.data() + i * symbol_size, sizeof symbol);
                 events[i] = {ts, symbol & mask};
                 greatest = std::max(greatest, symbol & mask);
               });
  if (greatest > symbols)
    throw BadBlock{"a call has a symbol that the recording lacks"};
  decode_steps(columns.substr(count * (symbol_size + 1), calls.cpu_ns.size()), {0, latest_ns}, rest,
               [&](std::size_t i, std::int64_t ns) { calls.cpu_ns[i] = ns; });
}

void encode_samples(std::span<const Sample> samples, ByteWriter& bytes) {
  bytes.add_unsigned(samples.size());
  std::int64_t ts = 0;
  for (const auto& sample : samples)
    bytes.add_signed(sample.ts - std::exchange(ts, sample.ts));
  for (const auto& sample : samples)
    bytes.add_unsigned(sample.stack);
  for (const auto& sample : samples) {
    bytes.add_signed(sample.pid);
    bytes.add_signed(sample.tid);
    bytes.add_unsigned(sample.count);
    bytes.add_unsigned(static_cast<std::uint64_t>(std::max<std::int64_t>(0, sample.weight_ns)));
  }
}

void decode_samples(ByteReader bytes, std::size_t stacks, std::vector<Sample>& samples) {
  samples.resize(bytes.take_count());
  std::int64_t ts = 0;
  for (auto& sample : samples) {
    if (__builtin_add_overflow(ts, bytes.take_signed(), &ts) || !TimeRange{}.holds(ts))
      throw BadBlock{"a sample's time is out of range"};
    sample.ts = ts;
  }
  for (auto& sample : samples)
    sample.stack = static_cast<StackId>(bytes.take_below(stacks + 1));
  for (auto& sample : samples) {
    sample.pid = static_cast<int>(bytes.take_signed());
    sample.tid = static_cast<int>(bytes.take_signed());
    sample.count = static_cast<std::uint64_t>(take_up_to(bytes, latest_ns));
    sample.weight_ns = take_up_to(bytes, latest_ns);
  }
}

} // namespace ergon::recording

// A recording's blocks of calls and of samples, before compression. The first byte picks the kind.
// Instruments: recording/calls/call_codec.cpp
#include <ergon/recording/calls/call_codec.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

#include <algorithm>

namespace ergon::fuzz {

const Fuzzer call_blocks_fuzzer{[](std::string_view input) {
  using namespace recording;
  if (input.empty())
    return;
  constexpr std::size_t names = 300;
  const auto range = input[0] % 2 == 0 ? TimeRange{} : TimeRange{5, 5000};
  const auto bytes = input.substr(1);
  if (input[0] < 'h') {
    ThreadCalls calls;
    decode_calls(bytes, range, names, calls);
    require(std::ranges::is_sorted(calls.events, {}, &CallEvent::ts), "calls are in order");
    for (const auto& [ts, symbol] : calls.events)
      require(range.holds(ts) && symbol <= names, "a call is in its block, and has a name");
  } else if (input[0] < 's') {
    CallBlockHead head;
    decode_head(ByteReader{bytes}, range, names, head);
    for (std::size_t node = 1; node < head.slice.nodes.size(); ++node)
      require(head.slice.nodes[node].caller < node, "a node comes after its caller");
  } else {
    std::vector<Sample> samples;
    decode_samples(ByteReader{bytes}, names, samples);
    for (const auto& sample : samples)
      require(sample.stack <= names && sample.weight_ns >= 0, "a sample is whole");
  }
}};

} // namespace ergon::fuzz

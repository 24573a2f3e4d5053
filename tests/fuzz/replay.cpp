// HWPC reports and Ergon's own rows, as JSON and as CSV.
// Instruments: sensors/replay/*.cpp
#include <ergon/sensors/replay/replay_source.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer replay_fuzzer{[](std::string_view input) {
  ReplaySource source{{.inputs = {as_file(input)}, .per_core = input.size() % 2 == 0}};
  while (const auto frame = source.next(unheard()))
    require(frame->tick.interval_ns >= 0, "no interval is negative");
}};

} // namespace ergon::fuzz

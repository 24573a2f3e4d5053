// Perf maps and jitdumps, read once half written and once whole.
// Instruments: sensors/samples/jit_code.cpp
#include <ergon/sensors/samples/jit_code.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer jit_names_fuzzer{[](std::string_view input) {
  JitNames names;
  for (const auto size : {input.size() / 2, input.size()}) {
    const auto file = open_for_reading(as_file(input.substr(0, size)));
    names.read_perf_map(file);
    names.read_jitdump(file);
  }
  for (std::uint64_t address = 0; address < 0x600; address += 0x40)
    require(input.find(names.name_at(address)) != std::string_view::npos,
            "each name is from the file");
}};

} // namespace ergon::fuzz

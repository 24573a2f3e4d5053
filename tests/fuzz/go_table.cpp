// The table of a Go program's functions.
// Instruments: sensors/symbols/go_table.cpp
#include <ergon/sensors/symbols/go_table.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer go_table_fuzzer{[](std::string_view input) {
  const GoTable table{input, 0};
  for (std::uint64_t address = 0; address < 0x100; address += 7)
    if (const auto function = table.function_at(address))
      require(function->name.find('\0') == std::string_view::npos, "a name ends at its zero");
}};

} // namespace ergon::fuzz

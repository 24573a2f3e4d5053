// A program's symbols, stubs, notes, debug link and unwind tables.
// Instruments: sensors/symbols/elf_*.cpp sensors/symbols/debug_files.cpp
// Instruments: sensors/samples/unwind_*.cpp
#include <ergon/sensors/samples/unwind_table.hpp>
#include <ergon/sensors/symbols/elf_symbols.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

/// If a file's sections are unusable, libdw has libelf read all of it, and libelf then never frees
/// the few sections that it had read before.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libelf.so";
}

namespace ergon::fuzz {

const Fuzzer elf_code_fuzzer{[](std::string_view input) {
  const auto path = as_file(input);
  const auto file = ElfFile::open(open_for_reading(path));
  if (!file)
    return;
  const ElfSymbols symbols{file, path, FileRoot{folder()}, {.folders = {}}};
  UnwindTable table{file};
  for (std::uint64_t offset = 0; offset < std::min<std::size_t>(input.size(), 0x800); offset += 5) {
    const auto address = file->address_of(offset);
    if (!address)
      continue;
    require(!symbols.symbol_at(*address).name.empty(), "every address has some name");
    Registers registers{};
    if (const auto* rule = table.rule_at(*address); rule && !rule->apply(registers, {0, input}))
      require(registers == Registers{}, "a rule that fails changes nothing");
  }
}};

} // namespace ergon::fuzz

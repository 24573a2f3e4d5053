#include <ergon/sensors/samples/address_space.hpp>

#include <ergon/sensors/samples/jit_code.hpp>
#include <ergon/sensors/symbols/readable_name.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <dwarf.h>
#include <fmt/format.h>
#include <sys/stat.h>

using namespace ergon;
using namespace ergon::test;

namespace {

template <class... Numbers>
std::string packed(Numbers... numbers) {
  return (std::string{reinterpret_cast<const char*>(&numbers), sizeof numbers} + ...);
}

} // namespace

TEST_CASE("each address belongs to the newest mapping that covers it") {
  check_property([](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& stretches) {
    AddressSpace space;
    std::array<std::uint64_t, 512> newest{};
    std::uint64_t inode = 0;
    for (const auto& [start, size] : stretches) {
      space.add({start, std::uint64_t{start} + size, 0, ++inode});
      std::fill_n(newest.begin() + start, size, inode);
    }
    for (std::size_t address = 0; address < newest.size(); ++address) {
      const auto* source = space.at(address);
      RC_ASSERT((source != nullptr ? source->mapped.inode : 0) == newest[address]);
    }
  });
}

TEST_CASE("only executable mappings are taken from /proc, with spaces in their paths") {
  const auto mappings = parse_maps("1000-2000 r--p 00000000 fe:00 7     /bin/a\n"
                                   "2000-5000 r-xp 00001000 fe:00 7     /bin/a b (deleted)\n"
                                   "7f00-8f00 rwxp 00000000 00:00 0 \n",
                                   9);
  REQUIRE(mappings.size() == 2);
  CHECK(std::tie(mappings[0].start, mappings[0].end, mappings[0].offset, mappings[0].inode) ==
        std::tuple{0x2000U, 0x5000U, 0x1000U, 7U});
  CHECK(mappings[0].path == "/bin/a b (deleted)");
  CHECK(mappings[1].path.empty());
}

TEST_CASE("a perf map is followed as it grows, and read anew when it is rewritten") {
  const Scratch scratch;
  JitNames names;
  const auto read = [&](const std::string& text) {
    names.read_perf_map(open_for_reading(scratch.write("map", text)));
  };
  const std::string first = "100 20 JS:*f a.js:1\r\nnonsense\n0x200 0x10 int B.g(int)\n";
  read(first + "300 10 unfin");
  CHECK(names.name_at(0x11f) == "JS:*f a.js:1");
  CHECK(names.name_at(0x120).empty());
  CHECK(names.name_at(0x200) == "int B.g(int)");
  CHECK(names.name_at(0x300).empty());
  read(first + "300 10 unfinished\n110 8 newer\n");
  CHECK(names.name_at(0x300) == "unfinished");
  CHECK(names.name_at(0x110) == "newer");
  CHECK(names.name_at(0x100).empty());
  read("200 10 rewritten\n" + std::string(100, '\n'));
  CHECK(names.name_at(0x200) == "rewritten");
}

TEST_CASE("an endless line in a perf map is cut, and hides none that follow") {
  const Scratch scratch;
  JitNames names;
  names.read_perf_map(
      open_for_reading(scratch.write("map", "10 1 " + std::string(1 << 20, 'x') + "\n20 1 g\n")));
  CHECK(names.name_at(0x10).size() == 1024);
  CHECK(names.name_at(0x20) == "g");
}

TEST_CASE("a jitdump's loads and moves name code, and other records are passed over") {
  const auto header = packed(0x4A695444U, 1U, 40U, 62U, 0U, 1U, 0UL, 0UL);
  const auto load = packed(0U, 62U, 0UL, 1U, 1U, 0x100UL, 0x100UL, 4UL, 1UL) + "f" + '\0' + "code";
  const auto lines = packed(2U, 24U, 0UL, 0UL);
  const auto move = packed(1U, 64U, 0UL, 1U, 1U, 0x500UL, 0x100UL, 0x500UL, 4UL, 1UL);
  const auto whole = header + lines + load + move;
  const Scratch scratch;
  JitNames names;
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    names.read_jitdump(open_for_reading(scratch.write("dump", whole.substr(0, size))));
    CHECK((names.name_at(0x103) == "f") == (size >= whole.size() - move.size()));
    CHECK((names.name_at(0x500) == "f") == (size == whole.size()));
  }
}

TEST_CASE("the expression of a lazy stub gives its frame before and after its push") {
  const auto top = static_cast<std::uint8_t>(architecture.stack_pointer);
  const Expression stub{{DW_OP_bregx, top, 8}, {DW_OP_bregx, architecture.program_counter(), 0},
                        {DW_OP_lit15},         {DW_OP_and},
                        {DW_OP_lit11},         {DW_OP_ge},
                        {DW_OP_lit3},          {DW_OP_shl},
                        {DW_OP_plus}};
  Registers registers{};
  registers[top] = 1000;
  registers[architecture.program_counter()] = 0x4016;
  CHECK(evaluate(stub, registers, {}, 0) == 1008);
  registers[architecture.program_counter()] = 0x401b;
  CHECK(evaluate(stub, registers, {}, 0) == 1016);
  const Expression beyond{{DW_OP_bregx, top, 1}, {DW_OP_deref}};
  for (const auto& faulty : {Expression{}, Expression{{DW_OP_plus}}, Expression(9, {DW_OP_lit0}),
                             Expression{{DW_OP_bregx, 99}}, beyond})
    CHECK_FALSE(evaluate(faulty, registers, {1000, "12345678"}, 0));
}

TEST_CASE("names lose the compiler's suffixes and versions, and keep their own dots") {
  CHECK(readable_name("_ZN1a1fEi.constprop.0.cold") == "a::f(int)");
  CHECK(readable_name("memcpy@@GLIBC_2.14") == "memcpy");
  CHECK(readable_name("main.(*T).coldStart") == "main.(*T).coldStart");
  CHECK(readable_name("_Znonsense") == "_Znonsense");
  CHECK(readable_name("i") == "i");
}

TEST_CASE("Rust's names are demangled, in both of its schemes") {
  CHECK(readable_name("_ZN4core3ptr13drop_in_place17h0123456789abcdefE") ==
        "core::ptr::drop_in_place");
  CHECK(readable_name("_RNvNtCs1234_7mycrate3foo3bar") == "mycrate::foo::bar");
}

TEST_CASE("a name that doubles with each of its parts stays mangled") {
  std::string name = "_Z1f1AI1BE";
  for (const char previous : std::string_view{"123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"})
    name += fmt::format("S_IS{0}_S{0}_E", previous);
  CHECK(readable_name(name.substr(0, 20)) == "f(A<B>, A<A<B>, A<B> >)");
  CHECK(readable_name(name) == name);
}

#ifdef __x86_64__
TEST_CASE("a stub goes by the function that it leads to, and has a rule") {
  const ElfSymbols symbols{binary_dir() / "tests/bin/sampled_left.so"};
  UnwindTable table{symbols.file()};
  int found = 0;
  for (const auto* section : {".plt", ".plt.sec", ".plt.got"}) {
    const auto stubs = symbols.file()->section(section);
    for (auto at = stubs.address; at < stubs.address + stubs.bytes.size(); at += 16) {
      found += symbols.symbol_at(at).name == "clock_gettime@plt" ? 1 : 0;
      CHECK(table.rule_at(at) != nullptr);
    }
  }
  CHECK(found == 1);
}
#endif

TEST_CASE("a damaged ELF file gives every address some name") {
  const auto whole = content_of(binary_dir() / "tests/bin/sampled_left.so");
  REQUIRE(whole.size() > 4096);
  check_property([&](const std::vector<std::pair<std::uint16_t, char>>& changes) {
    auto bytes = whole;
    for (const auto& [position, byte] : changes)
      bytes[position % bytes.size()] = byte;
    const ElfSymbols symbols{ElfFile::from_memory(bytes), "/x.so", FileRoot{}, {.folders = {}}};
    for (std::uint64_t address = 0x1000; address < 0x1800; address += 64)
      RC_ASSERT(!symbols.symbol_at(address).name.empty());
  });
}

TEST_CASE("a root's links stay within it, and a pipe in it is not opened") {
  const Scratch scratch;
  const auto outside = scratch.write("outside", "");
  scratch.write("root/inside", "");
  std::filesystem::create_symlink("/inside", scratch.path() / "root/near");
  std::filesystem::create_symlink(outside, scratch.path() / "root/far");
  REQUIRE(::mkfifo((scratch.path() / "root/pipe").c_str(), 0600) == 0);
  const FileRoot root{scratch.path() / "root"};
  CHECK(root.open("/near"));
  for (const auto* path : {"/far", "../outside", "/pipe"})
    CHECK_FALSE(root.open(path));
}

#include <ergon/sensors/symbols/elf_symbols.hpp>

#include <ergon/sensors/symbols/packed_numbers.hpp>
#include <ergon/sensors/symbols/readable_name.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <gelf.h>
#include <unordered_map>

namespace ergon {

namespace {

/// Calls `visit` with the header and the content of each section of a type.
template <class Visit>
void each_section(Elf* elf, unsigned type, const Visit& visit) {
  GElf_Shdr header{};
  for (Elf_Scn* at = nullptr; (at = ::elf_nextscn(elf, at)) != nullptr;)
    if (::gelf_getshdr(at, &header) != nullptr && header.sh_type == type)
      if (auto* data = ::elf_getdata(at, nullptr))
        visit(header, data);
}

std::uint64_t signed_word_at(std::string_view bytes, std::size_t offset) {
  return static_cast<std::uint64_t>(std::int64_t{number_at<std::int32_t>(bytes, offset)});
}

} // namespace

ElfSymbols::ElfSymbols(const std::string& path, const DebugSearch& search)
    : ElfSymbols{ElfFile::open(FileRoot{}.open(std::filesystem::absolute(path))), path, FileRoot{},
                 search} {}

ElfSymbols::ElfSymbols(std::shared_ptr<ElfFile> file, std::string path, const FileRoot& root,
                       const DebugSearch& search)
    : file_{std::move(file)}, path_{std::move(path)} {
  if (!file_)
    return;
  add_table(*file_, SHT_SYMTAB);
  if (functions_.empty())
    debug_file_ = find_debug_file(*file_, path_, root, search);
  if (debug_file_)
    add_table(*debug_file_, SHT_SYMTAB);
  if (functions_.empty()) {
    add_table(*file_, SHT_DYNSYM);
    go_table_.emplace(*file_);
  }
  std::ranges::sort(functions_, {}, &Function::address);
  if (file_->machine() == EM_X86_64)
    add_stubs();
  unwind_index_ = file_->section(".eh_frame_hdr");
}

void ElfSymbols::add_table(const ElfFile& from, unsigned type) {
  each_section(from.handle(), type, [&](const GElf_Shdr& table, Elf_Data* data) {
    GElf_Sym symbol{};
    for (int i = 0; ::gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const auto kind = GELF_ST_TYPE(symbol.st_info);
      // The dynamic loader's entry point is a mere label.
      const bool entry = kind == STT_NOTYPE && symbol.st_value == file_->entry_point();
      if ((kind != STT_FUNC && kind != STT_GNU_IFUNC && !entry) || symbol.st_shndx == SHN_UNDEF)
        continue;
      const char* name = ::elf_strptr(from.handle(), table.sh_link, symbol.st_name);
      if (name != nullptr && *name != '\0' && *name != '$')
        functions_.push_back({symbol.st_value, symbol.st_value + symbol.st_size, name,
                              GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
    }
  });
}

/// Each stub jumps through a slot, whose relocation names the function.
void ElfSymbols::add_stubs() {
  auto* elf = file_->handle();
  std::unordered_map<std::uint64_t, const char*> slots;
  each_section(elf, SHT_RELA, [&](const GElf_Shdr& table, Elf_Data* data) {
    GElf_Shdr symbols{};
    ::gelf_getshdr(::elf_getscn(elf, table.sh_link), &symbols);
    auto* symbol_data = ::elf_getdata(::elf_getscn(elf, table.sh_link), nullptr);
    GElf_Rela entry{};
    GElf_Sym symbol{};
    for (int i = 0; ::gelf_getrela(data, i, &entry) != nullptr; ++i) {
      const auto type = GELF_R_TYPE(entry.r_info);
      const auto number = static_cast<int>(GELF_R_SYM(entry.r_info));
      if (type == R_X86_64_IRELATIVE) {
        if (const auto* chooser = function_at(static_cast<std::uint64_t>(entry.r_addend)))
          slots[entry.r_offset] = chooser->name;
      } else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                 ::gelf_getsym(symbol_data, number, &symbol) != nullptr) {
        slots[entry.r_offset] = ::elf_strptr(elf, symbols.sh_link, symbol.st_name);
      }
    }
  });
  const auto sorted = std::ssize(functions_);
  for (const auto* name : {".plt", ".plt.sec", ".plt.got"}) {
    const auto [start, entry_size, code] = file_->section(name);
    const std::size_t step = entry_size == 8 ? 8 : 16;
    for (std::size_t at = 0; at + step <= code.size(); at += step) {
      const auto jump = code.substr(at, step - 4).find("\xff\x25");
      if (jump == std::string_view::npos)
        continue;
      const auto slot = slots.find(start + at + jump + 6 + signed_word_at(code, at + jump + 2));
      if (slot != slots.end() && slot->second != nullptr)
        functions_.push_back({start + at, start + at + step, slot->second, false, true});
    }
  }
  const auto stubs = functions_.begin() + sorted;
  std::ranges::sort(stubs, functions_.end(), {}, &Function::address);
  std::ranges::inplace_merge(functions_, stubs, {}, &Function::address);
}

const ElfSymbols::Function* ElfSymbols::function_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
  if (after == functions_.begin())
    return nullptr;
  // Of several names for one function, the public one is malloc and not __GI___libc_malloc.
  const auto obscurity = [](const Function& function) {
    const std::string_view name = function.name;
    return std::tuple{function.local, name.find_first_not_of('_'), name.size(), name};
  };
  const auto aliases =
      std::ranges::equal_range(functions_, after[-1].address, {}, &Function::address);
  const auto end = std::ranges::max(aliases, {}, &Function::end).end;
  // Assembly often gives no size. Such a function ends where the next one begins.
  const bool holds = end > after[-1].address
                         ? address < end
                         : address == end || (start_by_unwind_table(address) <= end &&
                                              address - end < 4096 && after != functions_.end());
  return holds ? &*std::ranges::min_element(aliases, {}, obscurity) : nullptr;
}

/// Even a stripped file lists where its functions start, so that exceptions can unwind them.
std::uint64_t ElfSymbols::start_by_unwind_table(std::uint64_t address) const {
  constexpr std::size_t header_size = 12;
  constexpr std::size_t entry_size = 8;
  const auto& bytes = unwind_index_.bytes;
  // Version 1, with the encodings that all linkers use: 4 bytes each, from the section's start.
  if (bytes.size() < header_size || !bytes.starts_with("\x01\x1b\x03\x3b"))
    return 0;
  const auto start_of = [&](std::uint64_t index) {
    return unwind_index_.address + signed_word_at(bytes, header_size + index * entry_size);
  };
  const auto count = std::min(signed_word_at(bytes, 8), (bytes.size() - header_size) / entry_size);
  const auto after = first_failing(count, [&](auto index) { return start_of(index) <= address; });
  return after != 0 ? start_of(after - 1) : 0;
}

Symbol ElfSymbols::symbol_at(std::uint64_t address) const {
  if (const auto function = go_table_ ? go_table_->function_at(address) : std::nullopt;
      function && !function->name.empty())
    return {std::string{function->name}, path_};
  if (const auto* function = function_at(address))
    return {readable_name(function->name) + (function->stub ? "@plt" : ""), path_};
  const auto start = start_by_unwind_table(address);
  return {fmt::format("{}+{:#x}", std::filesystem::path{path_}.filename().string(),
                      start != 0 ? start : address),
          path_, Symbol::Origin::user, false};
}

} // namespace ergon

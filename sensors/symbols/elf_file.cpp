#include <ergon/sensors/symbols/elf_file.hpp>

#include <fmt/format.h>
#include <gelf.h>

namespace ergon {

namespace {

void start_libelf() {
  [[maybe_unused]] static const auto version = ::elf_version(EV_CURRENT);
}

Elf_Scn* find_section(Elf* elf, std::string_view name, GElf_Shdr& header) {
  std::size_t names = 0;
  ::elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* at = nullptr; (at = ::elf_nextscn(elf, at)) != nullptr;) {
    const char* own =
        ::gelf_getshdr(at, &header) != nullptr ? ::elf_strptr(elf, names, header.sh_name) : nullptr;
    if (own != nullptr && own == name)
      return at;
  }
  return nullptr;
}

} // namespace

std::string hexadecimal(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes)
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::shared_ptr<ElfFile> ElfFile::open(Descriptor file) {
  start_libelf();
  auto opened = std::make_shared<ElfFile>();
  opened->file_ = std::move(file);
  opened->elf_ = ::elf_begin(opened->file_.number(), ELF_C_READ, nullptr);
  return opened->read_headers() ? opened : nullptr;
}

std::shared_ptr<ElfFile> ElfFile::from_memory(std::string image) {
  start_libelf();
  auto opened = std::make_shared<ElfFile>();
  opened->image_ = std::move(image);
  opened->elf_ = ::elf_memory(opened->image_.data(), opened->image_.size());
  return opened->read_headers() ? opened : nullptr;
}

ElfFile::~ElfFile() {
  ::elf_end(elf_);
}

bool ElfFile::read_headers() {
  GElf_Ehdr header{};
  if (::gelf_getehdr(elf_, &header) == nullptr)
    return false;
  machine_ = header.e_machine;
  entry_point_ = header.e_entry;
  GElf_Phdr segment{};
  for (int i = 0; i < header.e_phnum && ::gelf_getphdr(elf_, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      code_.push_back({segment.p_offset, segment.p_filesz, segment.p_vaddr});
    if (segment.p_type == PT_NOTE)
      read_notes(segment.p_offset, segment.p_filesz, segment.p_align == 8);
  }
  // A debug file's segments may still describe the file that it was split from.
  GElf_Shdr notes{};
  for (Elf_Scn* at = nullptr; build_id_.empty() && (at = ::elf_nextscn(elf_, at)) != nullptr;)
    if (::gelf_getshdr(at, &notes) != nullptr && notes.sh_type == SHT_NOTE)
      read_notes(notes.sh_offset, notes.sh_size, notes.sh_addralign == 8);
  return true;
}

void ElfFile::read_notes(std::uint64_t offset, std::uint64_t size, bool wide) {
  auto* data = ::elf_getdata_rawchunk(elf_, static_cast<std::int64_t>(offset), size,
                                      wide ? ELF_T_NHDR8 : ELF_T_NHDR);
  GElf_Nhdr note{};
  std::size_t name = 0;
  std::size_t content = 0;
  for (std::size_t at = 0; (at = ::gelf_getnote(data, at, &note, &name, &content)) != 0;) {
    const auto* bytes = static_cast<const char*>(data->d_buf);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
        std::string_view{bytes + name, 3} == "GNU")
      build_id_ = hexadecimal({bytes + content, note.n_descsz});
  }
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t offset) const {
  for (const auto& segment : code_)
    if (offset - segment.offset < segment.size)
      return offset - segment.offset + segment.address;
  return std::nullopt;
}

ElfFile::Section ElfFile::section(std::string_view name) const {
  GElf_Shdr header{};
  const auto* data = ::elf_getdata(find_section(elf_, name, header), nullptr);
  if (data == nullptr || data->d_buf == nullptr)
    return {};
  return {header.sh_addr, header.sh_entsize, {static_cast<const char*>(data->d_buf), data->d_size}};
}

std::uint64_t ElfFile::address_of_section(std::string_view name) const {
  GElf_Shdr header{};
  return find_section(elf_, name, header) != nullptr ? header.sh_addr : 0;
}

} // namespace ergon

#include <ergon/sensors/system/startup_pages.hpp>

#include <ergon/bus/text.hpp>

#include <fstream>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ergon {

namespace {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// A mapping with anonymous pages has been written to, as by a relocation or a breakpoint.
std::vector<AddressRange> unchanged_mappings() {
  std::vector<AddressRange> unchanged;
  AddressRange mapping;
  std::ifstream smaps{"/proc/self/smaps"};
  for (std::string line; std::getline(smaps, line);) {
    std::string_view rest = line;
    const auto word = take_word(rest);
    if (const auto dash = word.find('-'); dash != std::string_view::npos) {
      mapping = {std::stoul(line, nullptr, 16), std::stoul(line.substr(dash + 1), nullptr, 16)};
      unchanged.push_back(mapping);
    } else if ((word == "Anonymous:" || word == "Swap:") && take_word(rest) != "0" &&
               !unchanged.empty() && unchanged.back().begin == mapping.begin) {
      unchanged.pop_back();
    }
  }
  return unchanged;
}

/// The loader lists only what it has finished mapping, and unloads nothing meanwhile.
int release_in_object(dl_phdr_info* object, std::size_t /*size*/, void* unchanged) {
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0)
      continue;
    const auto first = object->dlpi_addr + segment.p_vaddr;
    for (const auto& [begin, end] : *static_cast<std::vector<AddressRange>*>(unchanged))
      if (begin + page > first && end < first + segment.p_memsz + page)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gave the address as text.
        ::madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
  }
  return 0;
}

} // namespace

void release_startup_pages() {
  auto unchanged = unchanged_mappings();
  ::dl_iterate_phdr(release_in_object, &unchanged);
}

} // namespace ergon

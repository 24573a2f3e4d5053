#include <ergon/actors/plugins/loader.hpp>

#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/system/signals_blocked.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/custom/plugin.hpp>
#include <ergon/sensors/system/privilege.hpp>

#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace ergon {

namespace {

/// Returns the digits after the marker, or none.
std::string marked_interface(std::string_view bytes) {
  constexpr std::string_view marker = ERGON_PLUGIN_MARKER;
  for (auto at = bytes.find(marker); at != std::string_view::npos;
       at = bytes.find(marker, at + 1)) {
    const auto rest = bytes.substr(at + marker.size(), 9);
    if (const auto digits = rest.substr(0, rest.find_first_not_of("0123456789")); !digits.empty())
      return std::string{digits};
  }
  return {};
}

/// The loader maps a file without looking at its length, and dies where one is cut short.
bool is_whole_library(std::string_view bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  return header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize <= bytes.size();
}

/// Loading a library runs its constructors, so the version is read from the file before that.
void check_plugin_file(const std::filesystem::path& path, const std::string& name) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status{};
  if (!file || ::fstat(file.number(), &status) != 0)
    throw UsageError{with_errno("cannot read " + name, errno)};
  const auto size = static_cast<std::size_t>(status.st_size);
  void* mapped = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  const std::shared_ptr<void> mapping{mapped, [size](void* start) { ::munmap(start, size); }};
  const std::string_view bytes{static_cast<const char*>(mapped), mapped == MAP_FAILED ? 0 : size};
  if (!bytes.starts_with(ELFMAG))
    throw UsageError{name + " is not a shared library"};
  if (!is_whole_library(bytes))
    throw UsageError{name + " is cut short; copy or build it again"};
  const auto version = marked_interface(bytes);
  if (version.empty())
    throw UsageError{name + " is not an Ergon plugin: its source has no ERGON_PLUGIN"};
  if (version != ERGON_PLUGIN_INTERFACE)
    throw UsageError{name + " was built for version " + version +
                     " of the plugin interface, and this Ergon has version " ERGON_PLUGIN_INTERFACE
                     "; build it again"};
}

} // namespace

void load_plugin(const std::filesystem::path& file, Extensions& extensions) {
  const auto name = "the plugin " + printable(file.string());
  if (has_borrowed_rights())
    throw UsageError{name + " is refused: this program has file capabilities or is setuid, and a "
                            "plugin would gain its privileges; use a copy without them, or sudo"};
  check_plugin_file(file, name);
  const SignalsBlocked inherited;
  // The loader would look for a bare name among the system's libraries.
  void* library = ::dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw UsageError{name + " does not load: " + printable(::dlerror())};
  const auto* layout = static_cast<const std::size_t*>(::dlsym(library, "ergon_plugin_layout"));
  auto* add_to = reinterpret_cast<void (*)(Extensions&)>(::dlsym(library, "ergon_plugin_register"));
  if (layout == nullptr || add_to == nullptr)
    throw UsageError{name + " does not export the symbols that ERGON_PLUGIN defines"};
  if (*layout != plugin_layout)
    throw UsageError{name + " was built with other headers, or another standard library, than "
                            "this Ergon; build it again"};
  auto extended = extensions;
  try {
    add_to(extended);
  } catch (...) {
    throw Error{name + " failed to start: " + current_exception_text()};
  }
  extensions = std::move(extended);
}

} // namespace ergon

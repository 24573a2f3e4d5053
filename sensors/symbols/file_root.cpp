#include <ergon/sensors/symbols/file_root.hpp>

#include <ergon/sensors/system/files.hpp>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace ergon {

FileRoot::FileRoot(const std::filesystem::path& folder)
    : folder_{::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)} {}

Descriptor FileRoot::find(const std::filesystem::path& path) const {
  const open_how how{.flags = O_PATH | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return Descriptor{
      static_cast<int>(::syscall(SYS_openat2, folder_.number(), path.c_str(), &how, sizeof how))};
}

FileRoot FileRoot::below(const std::filesystem::path& folder) const {
  return FileRoot{find(folder)};
}

Descriptor FileRoot::open(const std::filesystem::path& path) const {
  const auto place = find(path);
  struct stat status{};
  if (!place || ::fstat(place.number(), &status) != 0 || !S_ISREG(status.st_mode))
    return {};
  return open_for_reading("/proc/self/fd/" + std::to_string(place.number()));
}

} // namespace ergon

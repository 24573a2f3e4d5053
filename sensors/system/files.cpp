#include <ergon/sensors/system/files.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <dirent.h>
#include <fcntl.h>
#include <memory>

namespace ergon {

namespace {

// Taken for an absent file, a shortage would pass for a machine without RAPL or an ended process.
void refuse_shortage(const std::filesystem::path& path) {
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
    throw Error{with_errno("cannot open " + path.string(), errno)};
}

} // namespace

Descriptor open_for_reading(const std::filesystem::path& path) {
  Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file)
    refuse_shortage(path);
  return file;
}

bool read_again(const Descriptor& file, std::string& text, std::size_t limit) {
  std::array<char, 16384> block;
  text.clear();
  while (text.size() <= limit) {
    const auto size =
        ::pread(file.number(), block.data(), block.size(), static_cast<off_t>(text.size()));
    if (size <= 0)
      return size == 0;
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  errno = EFBIG;
  return false;
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const auto file = open_for_reading(path);
  std::string text;
  if (!file || !read_again(file, text))
    return std::nullopt;
  return text;
}

std::vector<std::string> list_directory(const std::filesystem::path& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory{::opendir(path.c_str()), ::closedir};
  if (!directory) {
    refuse_shortage(path);
    return names;
  }
  while (const auto* entry = ::readdir(directory.get()))
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

} // namespace ergon

#include <ergon/sensors/samples/code_files.hpp>

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/samples/jit_code.hpp>
#include <ergon/sensors/system/clocks.hpp>
#include <ergon/sensors/system/files.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

namespace ergon {

namespace {

constexpr std::string_view vdso_name = "[vdso]";

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  ::fstat(file.number(), &status);
  return status;
}

/// The kernel gives every process of our word size the same one.
std::shared_ptr<ElfFile> own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(::getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr)
    return nullptr;
  return ElfFile::from_memory(
      {reinterpret_cast<const char*>(header),
       header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize});
}

/// An overlay file system puts its layer in the upper half of an inode's number.
bool has_inode(const Descriptor& file, const Mapped& mapped) {
  return file && static_cast<std::uint32_t>(status_of(file).st_ino ^ mapped.inode) == 0;
}

/// A file that was made or written after the mapping is another, even with the same inode number.
/// Only a jitdump is meant to grow.
bool is_mapped_file(const Descriptor& file, const Mapped& mapped) {
  if (!has_inode(file, mapped) || is_jitdump(mapped.path))
    return has_inode(file, mapped);
  const auto changed_ns = nanoseconds_of(status_of(file).st_ctim);
  return changed_ns <= mapped.unix_ns || changed_ns > nanoseconds_on<std::chrono::system_clock>();
}

std::string without_deleted(const std::string& path) {
  constexpr std::string_view deleted = " (deleted)";
  return path.ends_with(deleted) ? path.substr(0, path.size() - deleted.size()) : path;
}

Descriptor open_if_regular(const std::string& link) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(link, ignored) ? open_for_reading(link) : Descriptor{};
}

} // namespace

std::shared_ptr<ElfFile> CodeFile::reopen() const {
  if (!elf)
    return nullptr;
  if (path == vdso_name)
    return own_vdso();
  if (nanoseconds_of(status_of(elf->descriptor()).st_mtim) != modified_ns)
    return nullptr;
  return ElfFile::open(Descriptor{::fcntl(elf->descriptor().number(), F_DUPFD_CLOEXEC, 0)});
}

std::shared_ptr<const FileRoot> CodeFiles::root_of(int pid) {
  const auto link = fmt::format("/proc/{}/root", pid);
  struct statx status{};
  if (::statx(AT_FDCWD, link.c_str(), 0, STATX_INO | STATX_MNT_ID, &status) != 0)
    return nullptr;
  auto& known = roots_[{status.stx_mnt_id, status.stx_dev_minor, status.stx_ino}];
  auto root = known.lock();
  if (!root)
    root = std::make_shared<FileRoot>(link);
  if (!*root)
    return nullptr;
  known = root;
  return root;
}

Descriptor CodeFiles::open_mapped(int pid, const Mapped& mapped,
                                  std::shared_ptr<const FileRoot>& root) {
  const auto path = without_deleted(mapped.path);
  const auto under = [&](const std::shared_ptr<const FileRoot>& folder) {
    auto file = folder ? folder->open(path) : Descriptor{};
    return is_mapped_file(file, mapped) ? std::move(file) : Descriptor{};
  };
  if (auto file = under(root))
    return file;
  if (auto now = root_of(pid); now && now != root)
    if (auto file = under(root = std::move(now)))
      return file;
  if (auto file = under(own_root_))
    return file;
  // These reach a deleted file while the process lives. The first needs privileges.
  if (auto file = open_if_regular(
          fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapped.start, mapped.end));
      has_inode(file, mapped))
    return file;
  auto program = open_if_regular(fmt::format("/proc/{}/exe", pid));
  return has_inode(program, mapped) ? std::move(program) : Descriptor{};
}

std::shared_ptr<CodeFile> CodeFiles::without_file(const std::string& path) {
  auto& code = missing_[path];
  if (!code) {
    code = std::make_shared<CodeFile>();
    code->path = path;
    code->root = own_root_;
    code->elf = path == vdso_name ? own_vdso() : nullptr;
  }
  return code;
}

std::shared_ptr<CodeFile> CodeFiles::find(int pid, const Mapped& mapped,
                                          std::shared_ptr<const FileRoot>& root) {
  auto path = without_deleted(mapped.path);
  // That of a 32-bit process is another file, and lies below 4 GiB.
  if (path == vdso_name)
    return without_file(mapped.start >> 32 != 0 ? path : "[vdso32]");
  if (!path.starts_with('/') || path.starts_with("//") || path == "/dev/zero" ||
      path == "/anon_hugepage" || path.starts_with("/SYSV"))
    return nullptr;
  auto file = open_mapped(pid, mapped, root);
  const auto status = status_of(file);
  const std::array key{std::uint64_t{status.st_dev}, std::uint64_t{status.st_ino},
                       static_cast<std::uint64_t>(status.st_size),
                       static_cast<std::uint64_t>(nanoseconds_of(status.st_mtim))};
  if (const auto known = files_.find(key); known != files_.end())
    return known->second;
  auto elf = file && leaves_room(file.number()) ? ElfFile::open(std::move(file)) : nullptr;
  if (!elf)
    return path.starts_with("/memfd:") ? nullptr : without_file(path);
  auto& code = files_[key] = std::make_shared<CodeFile>();
  code->path = std::move(path);
  code->root = root ? root : own_root_;
  code->modified_ns = nanoseconds_of(status.st_mtim);
  code->elf = std::move(elf);
  return code;
}

void CodeFiles::forget_unused() {
  constexpr std::ptrdiff_t most_unused = 128;
  const auto unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  if (std::ranges::count_if(files_, unused) > most_unused)
    std::erase_if(files_, unused);
  std::erase_if(missing_, unused);
  std::erase_if(roots_, [](const auto& entry) { return entry.second.expired(); });
}

} // namespace ergon

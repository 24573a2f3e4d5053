#include <ergon/sensors/symbols/debug_files.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/system/files.hpp>

#include <cstring>
#include <elfutils/debuginfod.h>
#include <future>
#include <sched.h>
#include <zlib.h>

namespace ergon {

namespace {

struct Debuginfod {
  SharedLibrary library{"libdebuginfod.so.1"};
#define ERGON_DEBUGINFOD(name)                                                                     \
  decltype(debuginfod_##name)* name =                                                              \
      library.require<decltype(debuginfod_##name)>("debuginfod_" #name)
  ERGON_DEBUGINFOD(begin);
  ERGON_DEBUGINFOD(set_progressfn);
  ERGON_DEBUGINFOD(find_debuginfo);
  ERGON_DEBUGINFOD(end);
#undef ERGON_DEBUGINFOD

  static const Debuginfod& loaded() {
    static const Debuginfod functions;
    return functions;
  }
};

/// Returns 0 and the file's path in the cache, or an errno value.
int ask_debuginfod(const std::string& build_id, const DebugSearch& search, std::string& path) {
  const auto& debuginfod = Debuginfod::loaded();
  const std::unique_ptr<debuginfod_client, decltype(debuginfod.end)> client{debuginfod.begin(),
                                                                            debuginfod.end};
  if (!client)
    return ENOMEM;
  thread_local const DebugSearch* current = nullptr;
  current = &search;
  debuginfod.set_progressfn(client.get(), [](debuginfod_client*, long, long) {
    return current->cancelled && current->cancelled() ? 1 : 0;
  });
  char* found = nullptr;
  const int result = debuginfod.find_debuginfo(
      client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &found);
  const std::unique_ptr<char, decltype(&std::free)> owned{found, &std::free};
  const Descriptor file{result};
  path = found != nullptr ? found : "";
  return std::max(-result, 0);
}

/// libdebuginfod 0.188 closes a descriptor twice, and the second time that number may be a file
/// which another thread has just opened. So it gets a thread with descriptors of its own.
Descriptor download_debug_file(const std::string& build_id, const DebugSearch& search) {
  std::string path;
  const auto ask_apart = [&] {
    const bool apart =
        ::close_range(3, ~0U, CLOSE_RANGE_UNSHARE) == 0 || ::unshare(CLONE_FILES) == 0;
    return apart ? ask_debuginfod(build_id, search, path) : errno;
  };
  const int cause = std::async(std::launch::async, ask_apart).get();
  if (cause != 0 && cause != ENOENT && search.on_failure)
    search.on_failure(cause);
  return cause == 0 ? open_for_reading(path) : Descriptor{};
}

std::uint32_t checksum_of(const Descriptor& file) {
  std::vector<Bytef> block(1 << 16);
  uLong sum = 0;
  off_t at = 0;
  for (ssize_t size = 0; (size = ::pread(file.number(), block.data(), block.size(), at)) > 0;
       at += size)
    sum = ::crc32(sum, block.data(), static_cast<uInt>(size));
  return static_cast<std::uint32_t>(sum);
}

/// A file name, padded with zeros, and then that file's CRC-32.
struct DebugLink {
  std::string name;
  std::uint32_t checksum = 0;

  explicit DebugLink(std::string_view bytes) {
    if (bytes.size() <= sizeof checksum)
      return;
    std::memcpy(&checksum, &bytes[bytes.size() - sizeof checksum], sizeof checksum);
    name = std::filesystem::path{take_until(bytes, '\0')}.filename();
  }
};

std::vector<std::filesystem::path> debug_candidates(const std::string& build_id,
                                                    const std::string& link,
                                                    const std::filesystem::path& folder,
                                                    const DebugSearch& search) {
  std::vector<std::filesystem::path> paths;
  for (const auto& store : search.folders)
    if (build_id.size() > 2)
      paths.push_back(store / ".build-id" / build_id.substr(0, 2) /
                      (build_id.substr(2) + ".debug"));
  if (link.empty())
    return paths;
  paths.insert(paths.end(), {folder / link, folder / ".debug" / link});
  for (const auto& store : search.folders)
    paths.insert(paths.end(), {store / folder.relative_path() / link, store / link});
  return paths;
}

} // namespace

std::shared_ptr<ElfFile> find_debug_file(const ElfFile& file, const std::filesystem::path& path,
                                         const FileRoot& root, const DebugSearch& search) {
  const DebugLink link{file.section(".gnu_debuglink").bytes};
  const auto& id = file.build_id();
  const auto matching = [&](Descriptor candidate) {
    auto debug = candidate ? ElfFile::open(std::move(candidate)) : nullptr;
    const bool matches =
        debug && !debug->section(".symtab").bytes.empty() &&
        (id.empty() ? checksum_of(debug->descriptor()) == link.checksum : debug->build_id() == id);
    return matches ? debug : nullptr;
  };
  const FileRoot own;
  for (const auto& candidate : debug_candidates(id, link.name, path.parent_path(), search))
    for (const auto* under : {&root, &own})
      if (auto debug = matching(under->open(candidate)))
        return debug;
  if (!search.debuginfod || id.empty() || (search.cancelled && search.cancelled()))
    return nullptr;
  return matching(download_debug_file(id, search));
}

void require_debuginfod() {
  const char* servers = ::secure_getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || trim(servers).empty())
    throw UsageError{"debuginfod needs its servers in DEBUGINFOD_URLS; sudo keeps that only with "
                     "--preserve-env=DEBUGINFOD_URLS"};
  try {
    Debuginfod::loaded();
  } catch (const Error& error) {
    throw Error{std::string{error.what()} + "; install libdebuginfod1"};
  }
}

} // namespace ergon

#pragma once

#include <ergon/sensors/symbols/file_root.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace ergon {

/// The functions that a runtime has generated, by address. Newer code replaces what it overlaps.
class JitNames {
public:
  /// Each takes in what has been added to its file, and leaves an unfinished entry for later.
  void read_perf_map(const Descriptor& file);
  void read_jitdump(const Descriptor& file);

  /// Returns nothing for an address without a name.
  [[nodiscard]] std::string_view name_at(std::uint64_t address) const;

  /// Whether there are new names since the previous call.
  [[nodiscard]] bool take_changed() { return std::exchange(changed_, false); }

private:
  struct Function {
    std::uint64_t end = 0;
    std::string name;
  };

  void add(std::uint64_t start, std::uint64_t size, std::string_view name);
  void add_dumped(std::uint32_t type, std::string_view record);

  std::map<std::uint64_t, Function> functions_;
  std::size_t bytes_held_ = 0;
  std::uint64_t map_offset_ = 0;
  std::string map_end_; ///< What came just before that offset, to tell a rewritten file by.
  std::uint64_t dump_offset_ = 0;
  bool changed_ = false;
};

/// One process's generated code, and the files in which its runtime names it.
class JitCode {
public:
  /// Call while the process lives, if possible. `born_ns` is Unix time.
  JitCode(int pid, const FileRoot& root, std::int64_t born_ns);

  // For the thread that unwinds.
  void set_jitdump(Descriptor file);
  std::atomic<bool> ended = false;

  // For the thread that names.
  void refresh();
  JitNames names;

private:
  FileRoot temporary_;
  std::string map_name_;
  unsigned user_;
  std::int64_t born_ns_;
  std::mutex mutex_;
  std::shared_ptr<Descriptor> jitdump_;
};

/// A runtime announces its jitdump by mapping it as code.
[[nodiscard]] bool is_jitdump(std::string_view path);

} // namespace ergon

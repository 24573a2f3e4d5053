#include <ergon/sensors/samples/jit_code.hpp>

#include <ergon/sensors/samples/hex_number.hpp>
#include <ergon/sensors/symbols/packed_numbers.hpp>
#include <ergon/sensors/system/clocks.hpp>
#include <ergon/sensors/system/files.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

namespace ergon {

namespace {

constexpr std::size_t longest_jit_name = 1024;

/// A file with more that is new is taken in over several ticks.
constexpr std::uint64_t most_jit_bytes_at_once = 1 << 30;

std::string bytes_at(const Descriptor& file, std::uint64_t offset, std::size_t most) {
  std::string bytes(most, '\0');
  const auto size = ::pread(file.number(), bytes.data(), most, static_cast<off_t>(offset));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return bytes;
}

/// Returns a line of /proc/PID/status without its label.
std::string_view status_field(std::string_view status, std::string_view label) {
  status.remove_prefix(std::min(status.find(label), status.size()));
  take_until(status, ':');
  return take_until(status, '\n');
}

} // namespace

void JitNames::add(std::uint64_t start, std::uint64_t size, std::string_view name) {
  if (start + size <= start || name.empty())
    return;
  changed_ = true;
  auto first = functions_.lower_bound(start);
  if (first != functions_.begin() && std::prev(first)->second.end > start)
    --first;
  constexpr std::size_t entry_bytes = 96;
  constexpr std::size_t most_bytes = 256 << 20;
  for (; first != functions_.end() && first->first < start + size; first = functions_.erase(first))
    bytes_held_ -= entry_bytes + first->second.name.size();
  if (bytes_held_ >= most_bytes)
    return;
  name = name.substr(0, longest_jit_name);
  functions_[start] = {start + size, std::string{name}};
  bytes_held_ += entry_bytes + name.size();
}

std::string_view JitNames::name_at(std::uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin() || std::prev(after)->second.end <= address)
    return {};
  return std::prev(after)->second.name;
}

void JitNames::read_perf_map(const Descriptor& file) {
  constexpr std::size_t block_bytes = 256 << 10;
  if (bytes_at(file, map_offset_ - map_end_.size(), map_end_.size()) != map_end_) {
    map_offset_ = 0;
    map_end_.clear();
  }
  for (const auto enough = map_offset_ + most_jit_bytes_at_once; map_offset_ < enough;) {
    const auto block = bytes_at(file, map_offset_, block_bytes);
    auto whole = std::string_view{block}.substr(0, block.rfind('\n') + 1);
    // One endless line must not hide those that follow it.
    if (whole.empty() && block.size() == block_bytes)
      whole = block;
    if (whole.empty())
      return;
    map_offset_ += whole.size();
    map_end_ = whole.substr(whole.size() - std::min<std::size_t>(whole.size(), 256));
    for (auto lines = whole; !lines.empty();) {
      auto line = take_until(lines, '\n');
      const auto start = hex_number(take_word(line));
      const auto size = hex_number(take_word(line));
      if (start && size)
        add(*start, *size, trim(line));
    }
  }
}

// The layout is that of jitdump-specification.txt in the kernel's tools/perf/Documentation.
void JitNames::read_jitdump(const Descriptor& file) {
  constexpr std::uint32_t magic = 0x4A695444;
  constexpr std::size_t header_bytes = 40;
  constexpr std::size_t prefix_bytes = 16;
  if (dump_offset_ == 0) {
    const auto header = bytes_at(file, 0, header_bytes);
    if (header.size() < header_bytes || number_at<std::uint32_t>(header, 0) != magic)
      return;
    dump_offset_ = std::max<std::uint64_t>(number_at<std::uint32_t>(header, 8), header_bytes);
  }
  for (const auto enough = dump_offset_ + most_jit_bytes_at_once; dump_offset_ < enough;) {
    constexpr std::size_t wanted = 64 + longest_jit_name;
    const auto record = bytes_at(file, dump_offset_, wanted);
    const std::size_t size = number_at<std::uint32_t>(record, 4);
    if (size < prefix_bytes || record.size() < std::min(size, wanted))
      return;
    add_dumped(number_at<std::uint32_t>(record, 0), std::string_view{record}.substr(0, size));
    dump_offset_ += size;
  }
}

void JitNames::add_dumped(std::uint32_t type, std::string_view record) {
  enum Type { code_load, code_move };
  const auto word = [&](std::size_t offset) { return number_at<std::uint64_t>(record, offset); };
  constexpr std::size_t name_offset = 56;
  if (type == code_load && record.size() > name_offset) {
    auto name = record.substr(name_offset);
    add(word(32), word(40), take_until(name, '\0'));
  } else if (type == code_move) {
    add(word(40), word(48), std::string{name_at(word(32))});
  }
}

JitCode::JitCode(int pid, const FileRoot& root, std::int64_t born_ns)
    : temporary_{root.below("/tmp")}, born_ns_{born_ns} {
  const auto status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  // The runtime knows itself by its pid in the innermost namespace.
  const auto pids = status_field(status, "\nNSpid:");
  map_name_ = fmt::format("perf-{}.map",
                          parse_number<int>(pids.substr(pids.rfind('\t') + 1)).value_or(pid));
  auto users = status_field(status, "\nUid:");
  take_word(users);
  user_ = parse_number<unsigned>(take_word(users)).value_or(::getuid());
}

void JitCode::set_jitdump(Descriptor file) {
  const std::lock_guard lock{mutex_};
  jitdump_ = std::make_shared<Descriptor>(std::move(file));
}

void JitCode::refresh() {
  // Anybody can write to /tmp, and an earlier process with this pid may have left its map there.
  constexpr std::int64_t clock_step_ns = 50'000'000;
  struct stat status{};
  if (const auto map = temporary_.open(map_name_);
      map && ::fstat(map.number(), &status) == 0 &&
      (status.st_uid == user_ || status.st_uid == 0) &&
      nanoseconds_of(status.st_mtim) >= born_ns_ - clock_step_ns)
    names.read_perf_map(map);
  std::unique_lock lock{mutex_};
  const auto jitdump = jitdump_;
  lock.unlock();
  if (jitdump)
    names.read_jitdump(*jitdump);
}

bool is_jitdump(std::string_view path) {
  const auto name = path.substr(path.rfind('/') + 1);
  return name.starts_with("jit-") && name.find(".dump") != std::string_view::npos;
}

} // namespace ergon

#include <ergon/sensors/tasks/procfs.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <climits>
#include <ctime>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace ergon {

namespace {

std::vector<int> numbered_entries(const std::filesystem::path& folder) {
  std::vector<int> numbers;
  for (const auto& name : list_directory(folder))
    if (const auto number = parse_number<int>(name))
      numbers.push_back(*number);
  std::ranges::sort(numbers);
  return numbers;
}

/// A file of one line comes whole from one call, so no second has to find its end.
std::string_view read_line(const Descriptor& file, std::span<char> room) {
  const auto size = file ? ::pread(file.number(), room.data(), room.size(), 0) : 0;
  return {room.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// Returns what a child of ours that has ended used, with its children. The child is left for its
/// owner to reap. Only the system call takes an rusage.
std::optional<usage::Amounts> final_usage(int pid) {
  siginfo_t ended{};
  rusage used{};
  if (::syscall(SYS_waitid, P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT, &used) != 0 ||
      ended.si_pid != pid)
    return std::nullopt;
  usage::Amounts amounts{};
  amounts[usage::cpu_ns] = static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e9 +
                           static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e3;
  amounts[usage::read_bytes] = static_cast<double>(used.ru_inblock) * 512;
  amounts[usage::write_bytes] = static_cast<double>(used.ru_oublock) * 512;
  return amounts;
}

} // namespace

double clock_tick_ns() {
  static const double step = 1e9 / static_cast<double>(::sysconf(_SC_CLK_TCK));
  return step;
}

std::optional<ProcessStatus> parse_process_status(std::string_view line) {
  // The name can hold anything, but nothing after it can hold a parenthesis.
  const auto open = line.find('(');
  const auto close = line.rfind(')');
  if (close == std::string_view::npos || open > close)
    return std::nullopt;
  ProcessStatus status{std::string{line.substr(open + 1, close - open - 1)}};
  line.remove_prefix(close + 1);
  const auto state = take_word(line);
  std::array<double, 23> field{}; // Numbered as in proc(5).
  for (std::size_t i = 4; i < field.size(); ++i) {
    const auto number = parse_number<std::int64_t>(take_word(line));
    if (!number)
      return std::nullopt;
    field[i] = static_cast<double>(*number);
  }
  const auto fits_int = [&](std::size_t i) { return std::abs(field[i]) <= INT_MAX; };
  if (field[22] < 0 || !std::ranges::all_of(std::array{4UL, 5UL, 6UL, 20UL}, fits_int))
    return std::nullopt;
  status.state = state[0];
  status.parent = static_cast<int>(field[4]);
  status.group = static_cast<int>(field[5]);
  status.session = static_cast<int>(field[6]);
  status.threads = static_cast<int>(field[20]);
  status.start_ticks = static_cast<std::uint64_t>(field[22]);
  status.own = {(field[14] + field[15]) * clock_tick_ns(), 0, field[10], field[12]};
  status.reaped = {(field[16] + field[17]) * clock_tick_ns(), 0, field[11], field[13]};
  return status;
}

Procfs::Procfs(std::filesystem::path root) : root_{std::move(root)} {
  std::error_code error;
  if (!std::filesystem::is_directory(root_, error))
    throw UsageError{fmt::format("{} is not a folder; check --procfs", printable(root_.string()))};
  live_ = std::filesystem::read_symlink(root_ / "self", error) == std::to_string(::getpid());
  if (!live_)
    return;
  last_pid_ = open_for_reading(root_ / "sys/kernel/ns_last_pid");
  kept_below_ = static_cast<int>(std::min(::sysconf(_SC_OPEN_MAX) / 4, 1024L));
}

void Procfs::require_live(std::string_view user) const {
  if (!live_)
    throw Error{fmt::format("{} needs the /proc of its own PID namespace, and {} is another; use "
                            "--backend procfs",
                            user, printable(root_.string()))};
}

bool Procfs::hides_processes() const {
  return live_ && !read_file(root_ / "1/stat");
}

std::optional<int> Procfs::last_pid() {
  std::array<char, 16> digits{};
  return parse_number<int>(read_line(last_pid_, digits));
}

std::vector<int> Procfs::pids() const {
  return numbered_entries(root_);
}

std::vector<int> Procfs::threads(int pid) const {
  return numbered_entries(root_ / fmt::format("{}/task", pid));
}

Descriptor Procfs::open(int pid, std::string_view file) const {
  return open_for_reading(fmt::format("{}/{}/{}", root_.native(), pid, file));
}

bool Procfs::load(int pid, std::string_view file) {
  const auto opened = open(pid, file);
  return opened && read_again(opened, text_);
}

std::optional<ProcessStatus> Procfs::status(int pid) {
  Descriptor file;
  return status(pid, file);
}

std::optional<ProcessStatus> Procfs::status(int pid, Descriptor& kept) {
  if (!kept)
    kept = open(pid, "stat");
  std::array<char, 2048> line; // Its 52 fields take at most 1,200 bytes.
  auto status = parse_process_status(read_line(kept, line));
  if (kept.number() >= kept_below_)
    kept = {};
  if (status && status->state == 'Z' && live_ && status->parent == ::getpid())
    if (const auto [total, own] = std::pair{final_usage(pid), cpu_ns(pid)}; total && own)
      status->reaped[usage::cpu_ns] = std::max((*total)[usage::cpu_ns] - *own, 0.0);
  return status;
}

Identity Procfs::identity(int pid, std::string comm, IdentityParts parts) {
  Identity identity{std::move(comm)};
  if (parts.names) {
    if (load(pid, "cmdline"))
      identity.arguments = text_;
    std::error_code hidden;
    identity.executable =
        std::filesystem::read_symlink(root_ / fmt::format("{}/exe", pid), hidden).filename();
    if (constexpr std::string_view gone = " (deleted)"; identity.executable.ends_with(gone))
      identity.executable.resize(identity.executable.size() - gone.size());
  }
  if (parts.cgroups && load(pid, "cgroup")) {
    for (std::string_view rest = text_; !rest.empty();) {
      auto line = take_until(rest, '\n');
      const auto hierarchy = parse_number<int>(take_until(line, ':'));
      take_until(line, ':');
      if (hierarchy)
        identity.cgroups.push_back({*hierarchy, std::string{line}});
    }
  }
  return identity;
}

std::optional<ProcessStatus> Procfs::thread_status(int tid) {
  auto status =
      load(tid, fmt::format("task/{}/stat", tid)) ? parse_process_status(text_) : std::nullopt;
  if (!status)
    return status;
  constexpr int cpu_field = 39;
  auto fields = std::string_view{text_}.substr(text_.rfind(')') + 1);
  for (int field = 3; field < cpu_field; ++field)
    take_word(fields);
  status->cpu = parse_number<int>(take_word(fields)).value_or(0);
  return status;
}

std::optional<int> Procfs::process_of(int tid) {
  if (!load(tid, "status"))
    return std::nullopt;
  auto rest = std::string_view{text_}.substr(std::min(text_.find("\nTgid:"), text_.size()));
  take_word(rest);
  return parse_number<int>(take_word(rest));
}

std::string Procfs::wait_function(int tid) {
  return load(tid, "wchan") && text_ != "0" ? text_ : "";
}

std::optional<double> Procfs::cpu_ns(int pid) {
  if (!live_) {
    const auto found = load(pid, "stat") ? parse_process_status(text_) : std::nullopt;
    return found ? std::optional{found->own[usage::cpu_ns]} : std::nullopt;
  }
  // The id that clock_getcpuclockid returns, without the system call that it spends on checking.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(pid) << 3 | 2U);
  timespec time{};
  if (::clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

bool Procfs::read_io(int pid, usage::Amounts& amounts) {
  if (!load(pid, "io")) {
    // The file becomes root's when its process ends.
    const auto total = live_ ? final_usage(pid) : std::nullopt;
    if (!total)
      return false;
    for (const auto field : {usage::read_bytes, usage::write_bytes})
      amounts[field] = (*total)[field];
    return true;
  }
  for (std::string_view rest = text_; !rest.empty();) {
    const auto key = take_word(rest);
    const double bytes = parse_number<double>(take_word(rest)).value_or(0);
    if (key == "read_bytes:")
      amounts[usage::read_bytes] = bytes;
    if (key == "write_bytes:")
      amounts[usage::write_bytes] = bytes;
  }
  return true;
}

} // namespace ergon

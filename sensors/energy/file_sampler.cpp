#include <ergon/sensors/energy/samplers.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/energy/meter_lines.hpp>

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <termios.h>

namespace ergon {

namespace {

constexpr double file_pause_seconds = 0.1;

struct OpenSource {
  Descriptor file;
  struct stat status{};
};

OpenSource open_source(const std::string& path) {
  OpenSource source{Descriptor{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)}};
  if (!source.file || ::fstat(source.file.number(), &source.status) != 0)
    throw Error{with_errno("cannot open it", errno)};
  return source;
}

/// Returns the file's mode. It opens nothing, since that alone would wake a pipe's writer.
mode_t check_source(const std::string& path) {
  struct stat status{};
  if (::access(path.c_str(), R_OK) != 0 || ::stat(path.c_str(), &status) != 0) {
    const int reason = errno;
    throw UsageError{
        with_errno(fmt::format("cannot read the meter '{}'", printable(path)), reason)};
  }
  if (S_ISDIR(status.st_mode))
    throw UsageError{fmt::format("the meter '{}' is a folder; name a file", printable(path))};
  return status.st_mode;
}

/// The last bytes of a regular file, as they were at one moment.
struct FileTail {
  std::size_t offset = 0;
  std::string text;
  std::int64_t written_ns = 0;

  bool operator==(const FileTail&) const = default;

  /// Returns where in `text` the lines start that `earlier` lacked: 0 if the file was rewritten.
  [[nodiscard]] std::size_t first_new_line(const FileTail& earlier) const {
    const auto earlier_end = earlier.offset + earlier.text.size();
    if (offset < earlier.offset || offset >= earlier_end || offset + text.size() <= earlier_end)
      return 0;
    const auto common = std::string_view{earlier.text}.substr(offset - earlier.offset);
    return text.starts_with(common) ? common.find_last_of("\r\n") + 1 : 0;
  }
};

FileTail read_tail(const std::string& path) {
  constexpr off_t tail_bytes = 8192;
  const auto [file, status] = open_source(path);
  const auto offset = std::max<off_t>(0, status.st_size - tail_bytes);
  std::string text(tail_bytes, '\0');
  const auto size = ::pread(file.number(), text.data(), text.size(), offset);
  if (size < 0)
    throw Error{with_errno("cannot read it", errno)};
  text.resize(static_cast<std::size_t>(size));
  return {static_cast<std::size_t>(offset), std::move(text),
          status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec};
}

void follow_file(const std::string& path, std::optional<FileTail>& seen, PowerFeed& feed) {
  const auto earlier = std::exchange(seen, read_tail(path));
  if (seen == earlier)
    return;
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds{seen->written_ns};
  if (!earlier && age > std::chrono::duration<double>{longest_silence_seconds})
    throw Error{"it was last written over three minutes ago; waiting for a new line"};
  MeterLines lines{feed};
  const auto start = earlier ? seen->first_new_line(*earlier) : 0;
  if (start == 0 && seen->offset > 0)
    lines.drop_first_line();
  lines.add(std::string_view{seen->text}.substr(start));
  // In a file that grows, a line without its end is one that is still being written.
  if (start == 0)
    lines.finish();
}

/// The pipe stays open between writers, so that none of them blocks or gets SIGPIPE.
void follow_pipe(const std::string& path, PowerFeed& feed, const StopSignal& stop) {
  const auto source = open_source(path);
  MeterLines lines{feed};
  do
    lines.pump(source.file, stop);
  while (stop.sleep(file_pause_seconds));
}

speed_t parse_baud(std::string_view typed) {
  constexpr std::pair<const char*, speed_t> rates[]{
      {"300", B300},       {"600", B600},       {"1200", B1200},       {"2400", B2400},
      {"4800", B4800},     {"9600", B9600},     {"19200", B19200},     {"38400", B38400},
      {"57600", B57600},   {"115200", B115200}, {"230400", B230400},   {"460800", B460800},
      {"500000", B500000}, {"921600", B921600}, {"1000000", B1000000}, {"2000000", B2000000}};
  std::vector<std::string> names;
  for (const auto& [name, speed] : rates) {
    if (typed == name)
      return speed;
    names.emplace_back(name);
  }
  reject_name("baud rate", typed, names);
}

void follow_serial(const std::string& path, speed_t speed, PowerFeed& feed,
                   const StopSignal& stop) {
  const auto port = open_source(path).file;
  termios mode{};
  ::tcgetattr(port.number(), &mode);
  ::cfmakeraw(&mode);
  mode.c_cflag |= CLOCAL | CREAD;
  ::cfsetspeed(&mode, speed);
  if (::tcsetattr(port.number(), TCSAFLUSH, &mode) != 0)
    throw Error{with_errno("cannot set it up as a serial port", errno)};
  MeterLines lines{feed};
  constexpr double pause_between_lines_seconds = 0.05;
  if (stop.await_input(port, pause_between_lines_seconds))
    lines.drop_first_line();
  lines.pump(port, stop);
}

} // namespace

Sampler file_sampler(const std::string& path) {
  if (!S_ISREG(check_source(path)))
    return {[path](PowerFeed& feed, const StopSignal& stop) { follow_pipe(path, feed, stop); }};
  return {[path, seen = std::optional<FileTail>{}](PowerFeed& feed, const StopSignal&) mutable {
            follow_file(path, seen, feed);
          },
          file_pause_seconds};
}

Sampler serial_sampler(const std::string& port) {
  const auto at = port.rfind('@');
  const auto speed = parse_baud(at == std::string::npos ? "9600" : port.substr(at + 1));
  const auto path = port.substr(0, at);
  if (!S_ISCHR(check_source(path)))
    throw UsageError{fmt::format("'{0}' is no serial port; use file:{0}", printable(path))};
  return {[=](PowerFeed& feed, const StopSignal& stop) { follow_serial(path, speed, feed, stop); }};
}

} // namespace ergon

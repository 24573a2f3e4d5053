#include <ergon/app/progress.hpp>

#include <ergon/app/command.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace ergon::app {

namespace {

constexpr auto erase_line = "\r\x1b[K";

bool stderr_can_redraw() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view{kind} != "dumb");
}

/// One less than the terminal has, since a full line would wrap.
std::size_t columns_for_progress() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 3 ? size.ws_col - 1U : 79;
}

std::string time_left(double done, std::chrono::duration<double> spent) {
  if (done < 0.001 || spent.count() < 1)
    return "";
  const auto seconds = static_cast<long>(spent.count() * (1 - done) / done) + 1;
  return fmt::format(" {}:{:02} left", seconds / 60, seconds % 60);
}

} // namespace

Progress::Progress() : terminal_{stderr_can_redraw()} {}

void Progress::show(double done, std::string_view activity) {
  const std::lock_guard lock{mutex_};
  const auto now = Clock::now();
  if (!terminal_ || (visible_ && now - drawn_ < std::chrono::milliseconds{100}))
    return;
  constexpr std::size_t width = 20;
  done = done > 0 ? std::min(done, 1.0) : 0;
  const auto line = fmt::format("[{:<{}}] {:3.0f}%{}  {}",
                                std::string(static_cast<std::size_t>(done * width), '#'), width,
                                100 * done, time_left(done, now - started_), printable(activity));
  std::fputs((erase_line + shortened(line, columns_for_progress())).c_str(), stderr);
  visible_ = true;
  drawn_ = now;
}

void Progress::clear() {
  const std::lock_guard lock{mutex_};
  if (std::exchange(visible_, false))
    std::fputs(erase_line, stderr);
}

void Progress::notice(const std::string& text) {
  const std::lock_guard lock{mutex_};
  if (std::exchange(visible_, false))
    std::fputs(erase_line, stderr);
  say(text);
}

} // namespace ergon::app

#include <ergon/reporters/output.hpp>

#include <ergon/bus/text.hpp>

#include <cerrno>
#include <fcntl.h>
#include <poll.h>

namespace ergon {

std::shared_ptr<Output> Output::to_file(const std::filesystem::path& path, bool force) {
  const auto name = printable(path.native());
  // Opening these anew would fail on a socket, and write over the start of a redirected file.
  if (path == "/dev/stdout")
    return to_descriptor(STDOUT_FILENO, name);
  if (path == "/dev/stderr")
    return to_descriptor(STDERR_FILENO, name);

  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  int flags = O_CREAT | (force ? O_TRUNC : O_EXCL);
  if ((exists(status) && !is_regular_file(status)) || path.parent_path() == "/dev/fd")
    flags = O_APPEND;
  Descriptor file{::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666)};
  if (!file) {
    const int cause = errno;
    if (cause == EEXIST)
      throw UsageError{name + " exists; add --force to replace it"};
    throw Error{with_errno("cannot write " + name, cause)};
  }
  const int number = file.number();
  return std::make_shared<Output>(number, name, std::move(file));
}

std::shared_ptr<Output> Output::to_descriptor(int number, std::string name) {
  return std::make_shared<Output>(number, std::move(name), Descriptor{});
}

Output::Output(int number, std::string name, Descriptor owned)
    : number_{number}, name_{std::move(name)}, owned_{std::move(owned)},
      terminal_{::isatty(number) == 1} {}

Output::~Output() {
  try {
    flush();
  } catch (const FatalError&) { // NOLINT(bugprone-empty-catch)
    // Text is left only where another failure came before the summary, and that one is reported.
  }
}

void Output::write(std::string_view text) {
  constexpr std::size_t batch_size = 64 << 10;
  if (!batching_)
    return write_now(text);
  held_ += text;
  if (held_.size() >= batch_size)
    flush();
}

void Output::flush() {
  auto text = std::exchange(held_, {});
  write_now(text);
  text.clear();
  held_ = std::move(text);
}

void Output::write_now(std::string_view text) {
  while (!text.empty()) {
    const auto written = ::write(number_, text.data(), text.size());
    const int cause = errno;
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (cause == EAGAIN) {
      pollfd room{number_, POLLOUT};
      ::poll(&room, 1, -1);
    } else if (cause == EPIPE) {
      throw ClosedPipe{with_errno("cannot write " + name_, cause)};
    } else if (cause != EINTR) {
      throw FatalError{with_errno("cannot write " + name_, cause)};
    }
  }
}

} // namespace ergon

#include <ergon/sensors/replay/byte_stream.hpp>

#include <ergon/bus/error.hpp>

#include <cstring>
#include <fmt/format.h>

namespace ergon::replay {

namespace {

constexpr std::size_t read_size = 64 << 10;
constexpr std::size_t largest_record_mib = 16;

} // namespace

ByteStream::ByteStream(Descriptor source, std::string name)
    : source_{std::move(source)}, name_{std::move(name)}, bytes_(padding) {}

void ByteStream::read() {
  const auto kept = rest();
  if (kept.size() > largest_record_mib << 20)
    throw Error{fmt::format("{}, line {}: a record is larger than {} MiB", name_, line_,
                            largest_record_mib)};
  if (first_ > 0)
    std::memmove(bytes_.data(), kept.data(), kept.size());
  first_ = 0;
  end_ = kept.size();
  if (bytes_.size() < end_ + read_size + padding)
    bytes_.resize(2 * (end_ + read_size) + padding);
  const auto size = ::read(source_.number(), bytes_.data() + end_, bytes_.size() - end_ - padding);
  const int cause = errno;
  if (size > 0)
    end_ += static_cast<std::size_t>(size);
  else if (size == 0 || cause == ECONNRESET)
    ended_ = true;
  else if (cause != EINTR && cause != EAGAIN)
    throw Error{with_errno("cannot read " + name_, cause)};
}

void ByteStream::consume(std::size_t size) {
  const auto used = rest().substr(0, size);
  for (auto at = used.find('\n'); at != std::string_view::npos; at = used.find('\n', at + 1))
    ++line_;
  first_ += used.size();
}

std::string ByteStream::place() const {
  return fmt::format("{}, line {}", name_, marked_line_);
}

} // namespace ergon::replay

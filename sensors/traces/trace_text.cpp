#include <ergon/sensors/traces/trace_text.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/input.hpp>

#include <cstring>
#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

namespace ergon::traces {

namespace {

using namespace std::string_view_literals;

/// Small enough to stay in the CPU's cache between the read and the parse.
constexpr std::size_t block_bytes = 128 << 10;
constexpr std::size_t longest_line_mib = 64;

/// Returns where compressed data starts: that of gzip, or that of `atrace -z` after its greeting.
std::size_t packed_start(std::string_view start) {
  if (start.starts_with("\x1f\x8b"))
    return 0;
  constexpr auto greeting = "TRACE:\nx\x9c"sv;
  const auto at = start.substr(0, 256).find(greeting);
  return at == std::string_view::npos ? at : at + greeting.size() - 2;
}

} // namespace

TraceText::TraceText(TraceSettings settings)
    : settings_{std::move(settings)}, name_{replay::name_of_input(settings_.input)},
      file_{replay::open_input(settings_.input)} {
  if (struct stat status{}; ::fstat(file_.number(), &status) == 0 && S_ISREG(status.st_mode))
    total_bytes_ = static_cast<std::uint64_t>(status.st_size);
}

TraceText::~TraceText() {
  if (zlib_)
    ::inflateEnd(zlib_.get());
}

std::size_t TraceText::read_raw(std::span<char> room) {
  while (!ended_) {
    std::array descriptors{pollfd{settings_.stop, POLLIN}, pollfd{file_.number(), POLLIN}};
    replay::wait_for_input(descriptors, false);
    stopped_ = descriptors[0].revents != 0;
    const auto size = stopped_ ? 0 : ::read(file_.number(), room.data(), room.size());
    if (const int cause = errno; size < 0 && cause != EINTR && cause != EAGAIN)
      throw Error{with_errno("cannot read " + name_, cause)};
    ended_ = size == 0;
    if (size <= 0)
      continue;
    bytes_read_ += static_cast<std::uint64_t>(size);
    if (settings_.on_progress)
      settings_.on_progress(bytes_read_, total_bytes_);
    return static_cast<std::size_t>(size);
  }
  return 0;
}

void TraceText::refuse_binary(std::string_view start) const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kinds{{
      {"\x17\x08\x44tracing", "trace-cmd's binary file; import the output of `trace-cmd report`"},
      {"PERFILE2", "perf's binary file; import the output of `perf script --ns`"},
      {"\xff\xfe", "in UTF-16; convert it with `iconv -f utf-16 -t utf-8`"},
      {"\xfe\xff", "in UTF-16; convert it with `iconv -f utf-16 -t utf-8`"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through `zstdcat`"},
      {"\xfd\x37zXZ", "compressed with xz; pipe it through `xzcat`"},
  }};
  for (const auto& [magic, advice] : kinds)
    if (start.starts_with(magic))
      throw Error{fmt::format("{} is {}", name_, advice)};
}

std::size_t TraceText::read_start(std::span<char> room) {
  constexpr std::size_t telling_bytes = 256;
  std::size_t size = 0;
  while (size < telling_bytes && !ended_)
    size += read_raw(room.subspan(size));
  const std::string_view start{room.data(), size};
  refuse_binary(start);
  const auto packed = packed_start(start);
  if (packed == std::string_view::npos)
    return size;
  packed_.resize(room.size());
  zlib_ = std::make_unique<z_stream>();
  constexpr int gzip_or_zlib = MAX_WBITS + 32;
  if (inflateInit2(zlib_.get(), gzip_or_zlib) != Z_OK)
    throw std::bad_alloc{};
  zlib_->next_in = reinterpret_cast<Bytef*>(packed_.data());
  zlib_->avail_in = static_cast<uInt>(start.copy(packed_.data(), size, packed));
  in_stream_ = true;
  return unpack(room);
}

std::size_t TraceText::unpack(std::span<char> room) {
  auto& stream = *zlib_;
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  while (stream.avail_out == room.size()) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream.avail_in = static_cast<uInt>(read_raw(packed_));
    }
    const int result = ::inflate(&stream, Z_NO_FLUSH);
    if (result == Z_STREAM_END) {
      // Compressed files may be joined end to end.
      ::inflateReset(&stream);
      in_stream_ = false;
    } else if (result == Z_OK) {
      in_stream_ = true;
    } else {
      in_stream_ = in_stream_ || stream.total_out > 0;
      ended_ = true;
      break;
    }
  }
  return room.size() - stream.avail_out;
}

std::string_view TraceText::next() {
  auto size = unfinished_.size();
  if (size > 0)
    std::memmove(text_.data(), unfinished_.data(), size);
  unfinished_ = {};
  while (true) {
    if (size > longest_line_mib << 20)
      throw Error{fmt::format("{} is no trace in text: it has a line of over {} MiB", name_,
                              longest_line_mib)};
    text_.resize(std::max(text_.size(), size + block_bytes));
    const auto room = std::span{text_}.subspan(size, block_bytes);
    const auto added = zlib_ ? unpack(room) : bytes_read_ == 0 ? read_start(room) : read_raw(room);
    if (added == 0)
      return {text_.data(), stopped_ ? 0 : size};
    const std::string_view fresh{room.data(), added};
    if (const auto last = fresh.rfind('\n'); last != std::string_view::npos) {
      unfinished_ = fresh.substr(last + 1);
      return {text_.data(), size + last + 1};
    }
    size += added;
  }
}

} // namespace ergon::traces

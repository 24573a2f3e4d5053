#include <ergon/sensors/traces/trace_text.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/input.hpp>

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

namespace ergon::traces {

namespace {

using namespace std::string_view_literals;

/// Small enough to stay in the CPU's cache between the read and the parse.
constexpr std::size_t block_bytes = 128 << 10;
constexpr std::size_t longest_line_mib = 128;

/// Real traces unpack to between 5 and 50 times their size, and a bomb to 1,000 times.
constexpr std::uint64_t most_expansion = 200;
constexpr std::uint64_t harmless_bytes = 16 << 20;

/// Returns where compressed data starts: that of gzip, or that of `atrace -z` after its greeting.
std::size_t packed_start(std::string_view start) {
  if (start.starts_with("\x1f\x8b"))
    return 0;
  constexpr auto greeting = "TRACE:\nx\x9c"sv;
  const auto at = start.substr(0, 256).find(greeting);
  return at == std::string_view::npos ? at : at + greeting.size() - 2;
}

} // namespace

std::string shown_part(std::string_view text) {
  constexpr std::size_t most_shown = 160;
  return printable(trim(text).substr(0, most_shown));
}

TraceText::TraceText(TraceSettings settings)
    : settings_{std::move(settings)}, name_{replay::name_of_input(settings_.input)},
      file_{replay::open_input(settings_.input)}, converter_{nullptr, ::iconv_close} {
  if (struct stat status{}; ::fstat(file_.number(), &status) == 0 && S_ISREG(status.st_mode))
    total_bytes_ = static_cast<std::uint64_t>(status.st_size);
}

TraceText::~TraceText() {
  if (zlib_)
    ::inflateEnd(zlib_.get());
}

void TraceText::show_progress() const {
  if (settings_.on_progress)
    settings_.on_progress(bytes_read_, total_bytes_);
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
    show_progress();
    return static_cast<std::size_t>(size);
  }
  return 0;
}

void TraceText::refuse_binary(std::string_view start) const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kinds{{
      {"\x17\x08\x44tracing", "trace-cmd's binary file; import the output of `trace-cmd report`"},
      {"SQLite format 3", "an SQLite file; if it is a recording, `ergon report` reads it as it is"},
      {"PERFILE2", "perf's binary file; import the output of `perf script --ns`"},
      {"BZh91AY", "compressed with bzip2; pipe it through `bzcat`"},
      {"PK\x03\x04", "a zip archive; pipe the trace in it through `unzip -p`"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through `zstdcat`"},
      {"\xfd\x37zXZ", "compressed with xz; pipe it through `xzcat`"},
  }};
  for (const auto& [magic, advice] : kinds)
    if (start.starts_with(magic))
      throw Error{fmt::format("{} is {}", name_, advice)};
  // Zeros are not counted, since a tracer that was killed can leave them at the end of its text.
  const auto sample = start.substr(0, 4096);
  const auto is_control = [](char c) { return c > 0 && c < ' ' && (c < '\t' || c > '\r'); };
  if (std::ranges::count_if(sample, is_control) > 8 + std::ssize(sample) / 50)
    throw Error{name_ + " is binary, and traces are read as text; if it is Perfetto's, import the "
                        "output of `traceconv systrace` or `traceconv json`"};
}

std::size_t TraceText::read_start(std::span<char> room) {
  constexpr std::size_t telling_bytes = 256;
  std::size_t size = 0;
  while (size < telling_bytes && !ended_)
    size += read_raw(room.subspan(size));
  const std::string_view start{room.data(), size};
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
  const auto size = room.size() - stream.avail_out;
  bytes_unpacked_ += size;
  if (bytes_unpacked_ > harmless_bytes + most_expansion * bytes_read_)
    throw Error{fmt::format("{} unpacks to over {} times its size; if it is a real trace, pipe it "
                            "through `zcat`",
                            name_, most_expansion)};
  return size;
}

std::size_t TraceText::read_plain(std::span<char> room) {
  return zlib_ ? unpack(room) : bytes_read_ == 0 ? read_start(room) : read_raw(room);
}

std::size_t TraceText::narrow(std::span<char> room) {
  while (true) {
    char* in = wide_.data();
    char* out = room.data();
    auto in_left = wide_.size();
    auto out_left = room.size();
    errno = 0;
    ::iconv(converter_.get(), &in, &in_left, &out, &out_left);
    if (errno == EILSEQ)
      throw Error{name_ + " starts as UTF-16, but goes on as something else"};
    wide_.erase(0, wide_.size() - in_left);
    if (out_left < room.size())
      return room.size() - out_left;
    const auto added = read_plain(room);
    if (added == 0)
      return 0;
    wide_.append(room.data(), added);
  }
}

bool TraceText::fill() {
  const auto size = rest_.size();
  if (size > longest_line_mib << 20)
    throw Error{fmt::format("{} has a line or value of over {} MiB", name_, longest_line_mib)};
  if (size > 0 && rest_.data() != text_.data())
    std::memmove(text_.data(), rest_.data(), size);
  const bool first = text_.empty();
  text_.resize(std::max(text_.size(), size + block_bytes));
  const auto room = std::span{text_}.subspan(size, block_bytes);
  auto added = converter_ ? narrow(room) : read_plain(room);
  if (const std::string_view start{room.data(), added};
      first && (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))) {
    wide_ = start;
    auto* converter = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
      throw Error{with_errno("cannot convert " + name_ + " from UTF-16", errno)};
    converter_.reset(converter);
    added = narrow(room);
  }
  rest_ = {text_.data(), size + added};
  if (first) {
    refuse_binary(rest_);
    consume(rest_.starts_with("\xef\xbb\xbf") ? 3 : 0);
  }
  return added > 0;
}

void TraceText::fill_to(std::size_t size) {
  while (rest_.size() < size && fill())
    continue;
}

std::string_view TraceText::next_lines() {
  std::size_t searched = 0;
  std::size_t size = 0;
  while (true) {
    if (const auto last = rest_.substr(searched).rfind('\n'); last != std::string_view::npos) {
      size = searched + last + 1;
      break;
    }
    searched = rest_.size();
    if (!fill()) {
      size = stopped_ ? 0 : rest_.size();
      break;
    }
  }
  const auto lines = rest_.substr(0, size);
  consume(size);
  return lines;
}

} // namespace ergon::traces

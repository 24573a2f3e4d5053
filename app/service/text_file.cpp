#include <ergon/app/service/text_file.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <array>
#include <fmt/format.h>
#include <fstream>
#include <iconv.h>

namespace ergon::app {

namespace {

std::optional<std::string> from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  auto in_left = bytes.size();
  auto out_left = text.size();
  const std::unique_ptr<void, int (*)(iconv_t)> converter{::iconv_open("UTF-8", "UTF-16"),
                                                          ::iconv_close};
  ::iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional{text} : std::nullopt;
}

} // namespace

std::string read_text_file(const std::filesystem::path& path, std::string_view what) {
  constexpr std::size_t limit = 1 << 20;
  const auto name = fmt::format("{} {}", what, printable(path.native()));
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  for (std::array<char, 4096> piece{}; file && bytes.size() <= limit;)
    bytes.append(piece.data(),
                 static_cast<std::size_t>(file.read(piece.data(), piece.size()).gcount()));
  if (!file.is_open() || file.bad())
    throw UsageError{with_errno("cannot read " + name, errno)};
  if (bytes.size() > limit)
    throw UsageError{name + " is larger than 1 MiB"};
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const auto text = wide ? from_utf16(bytes) : bytes;
  if (!text || text->find('\0') != std::string::npos)
    throw UsageError{name + " is not text; save it as UTF-8"};
  return text->substr(text->starts_with("\xef\xbb\xbf") ? 3 : 0);
}

} // namespace ergon::app

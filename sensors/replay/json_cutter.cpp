#include <ergon/sensors/replay/json_cutter.hpp>

#include <ergon/bus/text.hpp>

namespace ergon::replay {

namespace {

/// Whether this is all that precedes the array in {"reports": [...]}.
bool opens_reports(std::string_view text) {
  text = trim(text.substr(1));
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)) == "\"reports\"";
}

} // namespace

std::optional<std::string_view> JsonCutter::next(ByteStream& stream) {
  while (true) {
    if (scanned_ == 0)
      skip_between(stream);
    const auto text = stream.rest();
    if (text.empty())
      return std::nullopt;
    auto size = text.front() == '{' ? scan(text).value_or(text.npos) : text.find('\n');
    if (size == text.npos && !stream.ended())
      return std::nullopt;
    const auto object = text.substr(0, size);
    stream.consume(object.size());
    scanned_ = depth_ = 0;
    in_string_ = false;
    if (!object.ends_with('[') ||
        !opens_reports(object.substr(0, std::max<std::size_t>(1, object.size() - 1))))
      return object;
    in_reports_ = true;
  }
}

void JsonCutter::skip_between(ByteStream& stream) {
  // The last three are the bytes of a byte order mark, which joined files have in their middle.
  const auto* between = in_reports_ ? "} \t\r\n,[]\xef\xbb\xbf" : " \t\r\n,[]\xef\xbb\xbf";
  stream.consume(stream.rest().find_first_not_of(between));
  stream.mark();
}

std::optional<std::size_t> JsonCutter::scan(std::string_view text) {
  constexpr std::size_t longest_opening = 256;
  auto at = scanned_;
  for (; at < text.size(); ++at) {
    const char letter = text[at];
    if (in_string_) {
      if (letter == '\n')
        return at;
      in_string_ = letter != '"';
      at += letter == '\\' ? 1 : 0;
    } else if (letter == '"') {
      // An object that starts a line is the next record: the one before it was cut short.
      if (depth_ > 1 && text[at - 1] == '{' && text[at - 2] == '\n')
        return at - 1;
      in_string_ = true;
    } else if (letter == '{') {
      ++depth_;
    } else if ((letter == '}' && --depth_ == 0) ||
               (letter == '[' && at < longest_opening && opens_reports(text.substr(0, at)))) {
      return at + 1;
    }
  }
  scanned_ = at;
  return std::nullopt;
}

} // namespace ergon::replay

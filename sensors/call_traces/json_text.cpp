#include <ergon/sensors/call_traces/json_text.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/traces/limits.hpp>

namespace ergon::traces {

namespace {

constexpr std::string_view json_spaces = " \t\r\n";
constexpr auto incomplete = std::string_view::npos;
constexpr Limit nesting{1000, "levels of JSON"};

/// Returns the position of a string's closing quote, or of the line end at which it was cut.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); at += text[at] == '\\' ? 2U : 1U)
    if (text[at] == '"' || text[at] == '\n')
      return at;
  return incomplete;
}

std::size_t size_of_container(std::string_view text) {
  std::string open;
  char previous = ':';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      at = end_of_string(text, at);
      if (at == incomplete || text[at] == '\n')
        return at;
    } else if (letter == '{' && previous != ':' && open.back() == '{') {
      // An object without a key is the next value: this one was cut short.
      return at;
    } else if (letter == '{' || letter == '[') {
      open += letter;
      nesting.check(open.size());
    } else if (letter == '}' || letter == ']') {
      open.pop_back();
      if (open.empty())
        return at + 1;
    }
    previous = letter > ' ' ? letter : previous;
  }
  return incomplete;
}

std::size_t size_of_value(std::string_view text) {
  if (text.front() == '{' || text.front() == '[')
    return size_of_container(text);
  if (text.front() != '"')
    return text.find_first_of(",{}]\n", 1);
  const auto end = end_of_string(text, 0);
  return end == incomplete ? end : end + 1;
}

} // namespace

bool looks_like_json(std::string_view start) {
  start = trim(start);
  if (start.empty() || (start.front() != '[' && start.front() != '{'))
    return false;
  const auto second = trim(start.substr(1)).substr(0, 1);
  return second.empty() || second == "\"" || second == (start.front() == '[' ? "]" : "}") ||
         second == "{";
}

std::optional<char> JsonText::peek() {
  do {
    const auto rest = text_.rest();
    const auto at = rest.find_first_not_of(std::string_view{" \t\r\n,:\0", 7});
    text_.consume(std::min(at, rest.size()));
    if (at != incomplete)
      return rest[at];
  } while (text_.fill());
  return std::nullopt;
}

std::optional<std::string_view> JsonText::take_value() {
  for (std::size_t known = 0; peek() && text_.rest().size() > known;) {
    const auto rest = text_.rest();
    if (const auto size = size_of_value(rest); size != incomplete) {
      text_.consume(size);
      return rest.substr(0, size);
    }
    // Doubling keeps the scans of a long value linear.
    known = rest.size();
    text_.fill_to(2 * known);
  }
  truncated_ = true;
  text_.consume(text_.rest().size());
  return std::nullopt;
}

std::string_view JsonText::peek_small_value() {
  const auto rest = at_hand();
  const auto size = size_of_value(rest);
  return rest.substr(0, size == incomplete ? 0 : size);
}

std::string_view JsonText::at_hand() {
  text_.fill_to(small_bytes);
  return text_.rest().substr(0, small_bytes);
}

std::string_view JsonText::peek_elements() {
  const auto rest = at_hand();
  // A quote within a string is escaped, so this brace is outside of any.
  for (auto at = rest.rfind('{'); at != incomplete && at > 0; at = rest.rfind('{', at - 1)) {
    const auto before = rest.substr(0, rest.find_last_not_of(json_spaces, at - 1) + 1);
    const auto after = rest.find_first_not_of(json_spaces, at + 1);
    if (before.ends_with("},") && after != incomplete && rest[after] == '"')
      return before.substr(0, before.size() - 1);
  }
  return rest;
}

} // namespace ergon::traces

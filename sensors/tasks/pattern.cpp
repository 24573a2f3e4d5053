#include <ergon/sensors/tasks/pattern.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <re2/re2.h>

namespace ergon {

namespace {

/// Whether it has GNU's \< or \>, which RE2 would take for the signs themselves.
bool has_word_edge(std::string_view text) {
  for (take_until(text, '\\'); !text.empty(); take_until(text, '\\')) {
    if (text[0] == '<' || text[0] == '>')
      return true;
    text.remove_prefix(1);
  }
  return false;
}

} // namespace

Pattern::Pattern(const std::string& text) {
  constexpr std::size_t longest = 4000;
  if (text.size() > longest)
    throw UsageError{
        fmt::format("--match takes up to {} characters, not {}", longest, text.size())};
  RE2::Options options{RE2::POSIX};
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_one_line(true);
  options.set_dot_nl(true);
  options.set_perl_classes(true);
  options.set_word_boundary(true);
  options.set_max_mem(1 << 20);
  compiled_ = std::make_shared<RE2>(text, options);
  if (!compiled_->ok() || has_word_edge(text))
    throw UsageError{printable(fmt::format(
        "--match '{}' is no POSIX extended regular expression that Ergon takes: {}", text,
        compiled_->ok() ? R"(write \b for the edge of a word)" : compiled_->error()))};
}

const std::string& Pattern::text() const {
  return compiled_->pattern();
}

bool Pattern::matches(const std::string& line) const {
  return RE2::PartialMatch(line, *compiled_);
}

} // namespace ergon

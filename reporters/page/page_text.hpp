#pragma once

#include <ergon/bus/figure.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

/// The pieces of the JSON in a page. web/data.js describes its shape.
namespace ergon::page {

using Members = std::initializer_list<std::pair<std::string_view, std::string_view>>;

[[nodiscard]] std::string object_of(Members members);
[[nodiscard]] std::string array_of(std::span<const std::string> items);

/// Returns a string in which control characters are spelt out, shortened to `width` if need be.
[[nodiscard]] std::string text_of(std::string_view text, std::size_t width = 2000);
[[nodiscard]] std::string texts_of(std::span<const std::string> texts);

/// Each of these is null if unknown.
[[nodiscard]] std::string number_of(double value, int digits = 15);
[[nodiscard]] std::string integer_of(std::optional<std::int64_t> value);
[[nodiscard]] std::string count_of(std::size_t count);

[[nodiscard]] inline std::string_view truth_of(bool value) {
  return value ? "true" : "false";
}

/// Returns the marks as one string, such as "partial, estimated".
[[nodiscard]] std::string words_of(Mark marks);

/// Returns a string that explains the signs of these marks, one on each line.
[[nodiscard]] std::string legend_json(Mark marks);

/// Returns how wide each of so many names may be, if together they are to fit in `bytes`.
[[nodiscard]] std::size_t name_width(std::size_t names, std::size_t bytes);

/// A long list of whole numbers as a JSON string, half the size of an array. Each letter is one of
/// the 64 from '?' on, with '!' in place of the backslash. It holds five bits, the lowest first,
/// and a sixth that says that the number goes on.
class PackedNumbers {
public:
  /// A negative number counts as 0.
  void add(std::int64_t number);

  [[nodiscard]] std::string json() const { return '"' + letters_ + '"'; }

private:
  std::string letters_;
};

} // namespace ergon::page

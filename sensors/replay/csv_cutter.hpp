#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ergon::replay {

/// Splits rows of CSV into cells. Quotes are as in RFC 4180, and space around a cell is dropped.
class CsvCutter {
public:
  explicit CsvCutter(char separator) : separator_{separator} {}

  /// Splits the row that starts `text`, and returns its size with its line end. Returns none if the
  /// row is not whole. If `last` is set, the end of the text can end it.
  [[nodiscard]] std::optional<std::size_t> cut(std::string_view text, bool last);

  /// They are valid while that text is, and until the next cut.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  [[nodiscard]] char separator() const { return separator_; }

private:
  /// Adds the cell whose opening quote is at `at`, and returns the position after its closing one.
  std::size_t add_quoted(std::string_view text, std::size_t at);

  char separator_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

} // namespace ergon::replay

#pragma once

#include <ergon/bus/anomaly.hpp>
#include <ergon/reporters/layout.hpp>
#include <ergon/reporters/text_buffer.hpp>

namespace ergon {

/// Returns what people call a field, as "CPU time" or "dram power".
[[nodiscard]] std::string title_of(const Field& field);

/// Returns a figure for people to read, or "-" if it is unknown.
[[nodiscard]] std::string readable_figure(const Field& field, Figure figure);

/// The marks that people are shown with a figure: its flags, and the source of a power or energy.
[[nodiscard]] Mark shown_marks(const Field& field, Figure figure);

/// Returns the signs that stand for the marks after a figure.
[[nodiscard]] std::string signs_of(Mark marks);

/// Returns one line for each anomaly that happened.
[[nodiscard]] std::string anomaly_lines(const AnomalyCounts& counts);

/// Returns one line for each of the marks, saying what its sign means.
[[nodiscard]] std::string legend_of(Mark marks);

/// Sets the figures of a Layout in aligned columns, with a line for each row, and one for each core
/// on which it did anything.
class Table {
public:
  /// A table of ticks shows power but not energy, to stay narrow.
  Table(std::span<const Field> fields, bool energy);

  /// The width of all but the text that leads a line.
  [[nodiscard]] std::size_t width() const;

  void add_header(TextBuffer& text, std::string_view lead) const;

  /// Adds a row's lines, and returns the marks on them. `lead` and `note` go on the first, and the
  /// others are indented by `indent`.
  Mark add_row(TextBuffer& text, const Layout& layout, std::size_t row, std::string_view lead,
               std::size_t indent, std::string_view note) const;

private:
  struct Heading {
    std::string upper;
    std::string lower;
    std::size_t width;
  };

  struct Line {
    std::string part;                 ///< Empty for the whole.
    std::vector<const Field*> fields; ///< By heading; null where this part has none.
  };

  [[nodiscard]] static Heading heading_of(const Field& field);
  Mark add_cells(std::string& text, const Layout& layout, std::size_t row, const Line& line) const;

  std::vector<Heading> headings_;
  std::vector<Line> lines_{1};
};

} // namespace ergon

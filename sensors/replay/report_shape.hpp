#pragma once

#include <ergon/sensors/replay/record.hpp>

#include <optional>

namespace ergon::replay {

/// A sensor's lines differ only in their numbers, time and target. A shape is the text between
/// those, taken from a line that the JSON parser has read. Comparing a later line with it is
/// several times faster than parsing that line, which is still done wherever they differ.
class ReportShape {
public:
  /// Takes a line with its line end, and the record that it was parsed to. Returns none unless the
  /// shape reads that line to the same record.
  [[nodiscard]] static std::optional<ReportShape> of(std::string_view line, const Record& record);

  /// If `text` starts with a line of this shape, fills the record and returns the line's size.
  /// Otherwise returns 0, leaving the record in any state.
  [[nodiscard]] std::size_t read(std::string_view text, Record& record) const;

private:
  /// Those up to `interval` are numbers.
  enum class Hole { value, enabled, running, time, interval, time_text, target, other_text, end };

  /// A fixed text and the hole that follows it.
  struct Step {
    std::string text;
    Hole hole;
    std::size_t index = 0; ///< Of the value, or of the sample whose time it is.
  };

  class Learner;

  [[gnu::always_inline]] static inline bool read_hole(const Step& step, const char*& at,
                                                      const char* end, Record& record);

  std::vector<Step> steps_;
  std::vector<Sample> samples_;
  std::vector<Value> values_;
};

/// The few shapes that one stream's lines have.
class ReportShapes {
public:
  /// Like ReportShape::read, but a record that it does not fill is left empty.
  [[nodiscard]] std::size_t read(std::string_view text, Record& record);

  /// Offers a line that no shape fitted. Where that keeps happening, few lines are looked at.
  void learn(std::string_view line, const Record& record);

private:
  static constexpr std::size_t most_shapes = 4;

  std::vector<ReportShape> shapes_;
  std::array<std::size_t, most_shapes> successors_{}; ///< The shape that last came after each.
  std::size_t latest_ = 0;
  std::uint64_t lines_offered_ = 0;
};

} // namespace ergon::replay

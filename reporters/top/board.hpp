#pragma once

#include <ergon/reporters/layout.hpp>

#include <array>
#include <optional>

namespace ergon::top {

/// What a live table remembers of a monitor's frames: the latest one, and each row's totals and
/// recent power. A copy stays as it is while the original moves on.
class Board {
public:
  static constexpr std::size_t history_ticks = 60;
  static constexpr std::size_t most_ended = 1000;

  struct Entry {
    Row row;
    std::string key;                          ///< Its kind and name.
    std::optional<std::size_t> position;      ///< In the latest frame. None once it has ended.
    std::int64_t ended_ns = 0;                ///< The board's age when it did.
    std::vector<Figure> totals;               ///< By the serial of a field.
    std::array<float, history_ticks> watts{}; ///< Oldest first. NaN where unknown.
  };

  void add(const Frame& frame);

  /// Starts all totals anew, and forgets the rows that have ended.
  void reset();

  /// The fixed rows are at their positions in a frame. A process that has ended stays for five
  /// seconds, and any other row for five minutes. It is empty before the first frame.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  [[nodiscard]] const Frame& frame() const { return *frame_; }
  [[nodiscard]] std::span<const Field> fields() const { return layout_.fields(); }

  /// Returns the field of the whole machine with this name, or null.
  [[nodiscard]] const Field* field(std::string_view name) const;

  /// Returns a figure of the latest tick. It is unknown for a row that has ended.
  [[nodiscard]] Figure latest(const Field& field, const Entry& entry) const;
  [[nodiscard]] static Figure total(const Field& field, const Entry& entry);

  /// The time that the totals cover.
  [[nodiscard]] std::int64_t covered_ns() const { return age_ns_ - reset_ns_; }

private:
  void place_rows();
  void forget_ended();
  void add_to_totals(Entry& entry) const;

  std::shared_ptr<const Frame> frame_ = std::make_shared<Frame>();
  Layout layout_;
  std::vector<Entry> entries_;
  std::int64_t age_ns_ = 0;
  std::int64_t reset_ns_ = 0;
};

} // namespace ergon::top

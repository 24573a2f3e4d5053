#pragma once

#include <cstdint>
#include <string_view>

/// The file format, which docs/recordings.md describes.
namespace ergon::recording {

/// SQLite's `user_version`. New tables, columns, keys of `about` and streams do not raise it, since
/// readers pass over those that they do not know.
inline constexpr std::uint32_t format_version = 1;

/// SQLite's `application_id`: "Ergn".
inline constexpr std::uint32_t application_id = 0x4572676e;

/// No block is larger once it is decompressed.
inline constexpr std::size_t block_size_limit = 256 << 20;

/// No time is further from zero, so that sums and differences of two cannot overflow.
inline constexpr std::int64_t latest_ns = (std::int64_t{1} << 62) - 1;

/// A stretch of time, with both its ends. By default it is all time.
struct TimeRange {
  std::int64_t first_ns = -latest_ns;
  std::int64_t last_ns = latest_ns;

  [[nodiscard]] bool holds(std::int64_t ns) const { return first_ns <= ns && ns <= last_ns; }
};

/// The kinds of block.
namespace streams {

inline constexpr std::string_view frames = "frames";
inline constexpr std::string_view scheduling = "scheduling";
inline constexpr std::string_view open_states = "open_states";

} // namespace streams

} // namespace ergon::recording

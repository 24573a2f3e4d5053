#pragma once

#include <cstdint>

namespace ergon::traces {

/// One event of a trace of calls.
struct CallRecord {
  enum class Type : std::uint8_t { begin, end, complete, sample, counted };

  static constexpr std::uint32_t most_tracks = 1 << 24;

  CallRecord() = default;
  CallRecord(std::int64_t at_ns, std::int64_t size, std::uint32_t id, std::uint32_t thread,
             Type kind)
      : ts{at_ns}, amount{size}, what{id}, track{thread & (most_tracks - 1)}, type{kind} {}

  std::int64_t ts;
  std::int64_t amount; ///< A complete call's duration, a sample's CPU time, or the count.
  std::uint32_t what;  ///< A call's symbol, which an end may lack, or a sample's path.
  std::uint32_t track : 24;
  Type type;

  [[nodiscard]] bool ties_with(const CallRecord& other) const {
    return ts == other.ts && track == other.track;
  }
};

} // namespace ergon::traces

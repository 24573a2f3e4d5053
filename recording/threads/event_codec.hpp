#pragma once

#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/recording/file/bytes.hpp>

namespace ergon::recording {

/// Few enough that a query decodes little beyond its range.
inline constexpr std::size_t most_block_events = 16384;

// The content of the blocks of the streams `scheduling` and `open_states`. Decoders replace what
// their vector holds, and throw BadBlock.

void encode_events(std::span<const SchedEvent> events, ByteWriter& bytes);
void decode_events(ByteReader bytes, std::vector<SchedEvent>& events);

void encode_states(std::span<const StateRow> rows, std::int64_t now_ns, ByteWriter& bytes);
void decode_states(ByteReader bytes, std::vector<StateRow>& rows);

} // namespace ergon::recording

#pragma once

#include <ergon/formulas/calls/call_slice.hpp>
#include <ergon/recording/file/bytes.hpp>
#include <ergon/recording/file/format.hpp>

#include <array>

namespace ergon::recording {

// The content of the rows of `call_blocks` and of the blocks of the stream `samples`, which
// docs/calls.md describes. Decoders replace what they fill, and throw BadBlock.

inline constexpr std::string_view samples_stream = "samples";

/// By Symbol::Origin.
inline constexpr std::array<std::string_view, 4> origin_names{"user", "kernel", "jit", "scope"};

/// What a reader needs of a block of one thread's events, short of the events themselves.
struct CallBlockHead {
  std::vector<OpenCall> open;      ///< At its start, outermost first.
  std::vector<std::int64_t> exits; ///< When those ended in it, innermost first.
  CallSlice slice;                 ///< Only its first node if the rest was not worth storing.
};

void encode_head(const CallPosition& start, std::span<const std::int64_t> exits,
                 const CallSlice& slice, ByteWriter& bytes);
void decode_head(ByteReader bytes, TimeRange range, std::size_t symbols, CallBlockHead& head);

/// Encodes the events that follow `start`. The result lies in `room`.
[[nodiscard]] std::string_view encode_calls(const CallPosition& start,
                                            std::span<const CallEvent> events,
                                            std::span<const std::int64_t> cpu_ns,
                                            std::string& room);

/// The CPU clock starts at 0.
void decode_calls(std::string_view bytes, TimeRange range, std::size_t symbols, ThreadCalls& calls);

void encode_samples(std::span<const Sample> samples, ByteWriter& bytes);
void decode_samples(ByteReader bytes, std::size_t stacks, std::vector<Sample>& samples);

} // namespace ergon::recording

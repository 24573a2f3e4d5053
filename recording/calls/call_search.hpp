#pragma once

#include <ergon/recording/calls/call_store.hpp>

namespace ergon::recording {

/// One call, with its times as they were measured.
struct Call {
  std::int64_t ts = 0;
  std::int64_t dur = -1; ///< -1 if it never closed.
  int pid = 0;
  int tid = 0;
  std::uint32_t depth = 0; ///< From 1.
  SymbolId symbol = 0;

  bool operator==(const Call&) const = default;
};

struct CallFilter {
  TimeRange range; ///< Takes whole calls that touch it. Both ends of both count.
  ThreadChoice threads;
  std::optional<std::uint32_t> depth;

  /// Above 1, takes only the calls that cover one of the points first_ns - 1 + k * resolution_ns
  /// within the range, or its end. Blocks without such a point are not read.
  std::int64_t resolution_ns = 1;

  std::int64_t earliest_start_ns = -latest_ns;
  std::stop_token stop; ///< Makes the search throw Cancelled.
};

/// Finds calls thread by thread, each thread's in order of entry. It holds one block at a time.
class CallSearch {
public:
  explicit CallSearch(const CallStore& store, CallFilter filter = {});

  /// Returns some more calls, which last until the next call, or none at the end.
  [[nodiscard]] std::span<const Call> next();

private:
  [[nodiscard]] bool start_thread();
  void read_block();
  void read_entries(const CallBlock& block);
  void find_ends();
  [[nodiscard]] bool has_point(std::int64_t first_ns, std::int64_t last_ns) const;
  [[nodiscard]] bool takes(const Call& call) const;

  const CallStore& store_;
  CallFilter filter_;
  std::size_t next_thread_ = 0;
  const CallThread* thread_ = nullptr;
  std::span<const CallBlock> blocks_; ///< Of that thread, from the next on.
  std::size_t given_depth_ = 0;       ///< So many of the open calls have been dealt with.
  std::vector<Call> calls_;
  std::vector<std::size_t> open_; ///< Positions in `calls_` by depth, past those dealt with.
  CallBlockHead head_;
  ThreadCalls events_;
};

/// Returns all that a CallSearch finds.
[[nodiscard]] std::vector<Call> find_calls(const CallStore& store, const CallFilter& filter);

/// Returns a thread's first call at a depth that starts at or after a time.
[[nodiscard]] std::optional<Call> next_call(const CallStore& store, const CallThread& thread,
                                            std::uint32_t depth, std::int64_t from_ns);

/// Finds the samples of a range, in the order in which they were recorded.
class SampleSearch {
public:
  explicit SampleSearch(const CallStore& store, TimeRange range = {}, ThreadChoice threads = {});

  /// Returns some more samples, which last until the next call, or none at the end.
  [[nodiscard]] std::span<const Sample> next();

private:
  const CallStore& store_;
  TimeRange range_;
  ThreadChoice threads_;
  std::optional<Blocks> blocks_; ///< None after the last.
  std::vector<Sample> samples_;
};

} // namespace ergon::recording

#pragma once

#include <ergon/bus/calls.hpp>

#include <mutex>

namespace ergon {

/// Knows how many events are on their way through the pipeline, and uses their memory again: at a
/// hundred million events a second, fresh pages would cost more than the events do.
class CallBlocks : public std::enable_shared_from_this<CallBlocks> {
public:
  static constexpr std::size_t block_events = 1 << 16;

  /// Returns an empty vector with room for `block_events`.
  [[nodiscard]] std::vector<CallEvent> take();

  /// The batch counts as under way until its last holder lets go of it, on any thread.
  [[nodiscard]] std::shared_ptr<const CallBatch> send(CallBatch batch);

  [[nodiscard]] std::size_t under_way() const;

private:
  void take_back(CallBatch& batch, std::size_t events);

  mutable std::mutex mutex_;
  std::vector<std::vector<CallEvent>> spare_;
  std::size_t under_way_ = 0;
};

} // namespace ergon

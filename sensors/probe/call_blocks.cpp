#include <ergon/sensors/probe/call_blocks.hpp>

namespace ergon {

std::vector<CallEvent> CallBlocks::take() {
  const std::lock_guard lock{mutex_};
  if (spare_.empty())
    spare_.emplace_back().reserve(block_events);
  auto block = std::move(spare_.back());
  spare_.pop_back();
  return block;
}

std::shared_ptr<const CallBatch> CallBlocks::send(CallBatch batch) {
  std::size_t events = 0;
  for (const auto& calls : batch.calls)
    events += calls.events.size();
  {
    const std::lock_guard lock{mutex_};
    under_way_ += events;
  }
  return std::shared_ptr<CallBatch>{new CallBatch{std::move(batch)},
                                    [owner = weak_from_this(), events](CallBatch* sent) {
                                      const std::unique_ptr<CallBatch> ended{sent};
                                      if (const auto blocks = owner.lock())
                                        blocks->take_back(*sent, events);
                                    }};
}

void CallBlocks::take_back(CallBatch& batch, std::size_t events) {
  constexpr std::size_t most_spare = 128;
  const std::lock_guard lock{mutex_};
  under_way_ -= events;
  for (auto& calls : batch.calls)
    if (calls.events.capacity() >= block_events && spare_.size() < most_spare)
      spare_.emplace_back(std::move(calls.events)).clear();
}

std::size_t CallBlocks::under_way() const {
  const std::lock_guard lock{mutex_};
  return under_way_;
}

} // namespace ergon

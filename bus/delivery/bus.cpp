#include <ergon/bus/delivery/bus.hpp>

namespace ergon {

std::shared_ptr<void> Bus::find_or_make(Key key, std::shared_ptr<void> (*make)()) {
  const std::lock_guard lock{mutex_};
  if (channels_.size() > sweep_at_) {
    std::erase_if(channels_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * channels_.size() + 64;
  }
  auto& entry = channels_[std::move(key)];
  auto channel = entry.lock();
  if (!channel)
    entry = channel = make();
  return channel;
}

} // namespace ergon

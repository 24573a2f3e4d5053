#pragma once

#include <ergon/bus/delivery/channel.hpp>
#include <ergon/bus/target.hpp>
#include <ergon/bus/tick.hpp>

#include <map>
#include <typeindex>

namespace ergon {

/// Where messages of one type are published. Topics are compared part by part and never as text,
/// so the process 123 and the application "123" have different ones.
template <class Message>
struct Topic {
  MonitorId monitor = 0;
  std::uint64_t index = 0; ///< A stage of that monitor, a clock's period or a sensor's id.
  Target target;
};

/// Connects publishers to subscribers by topic. A message that nobody subscribes to is not kept.
class Bus {
public:
  template <class Message>
  [[nodiscard]] ChannelPtr<Message> channel(const Topic<Message>& topic) {
    const auto make = [] { return std::shared_ptr<void>{std::make_shared<Channel<Message>>()}; };
    return std::static_pointer_cast<Channel<Message>>(
        find_or_make({typeid(Message), topic.monitor, topic.index, topic.target}, make));
  }

  template <class Message>
  void publish(const Topic<Message>& topic, std::type_identity_t<Message> message) {
    channel(topic)->publish(std::move(message));
  }

private:
  using Key = std::tuple<std::type_index, MonitorId, std::uint64_t, Target>;

  std::shared_ptr<void> find_or_make(Key key, std::shared_ptr<void> (*make)());

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<void>> channels_;
  std::size_t sweep_at_ = 0;
};

} // namespace ergon

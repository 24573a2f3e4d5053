#pragma once

#include <ergon/bus/delivery/inbox.hpp>

#include <utility>

namespace ergon {

/// Keeps something registered, such as a subscriber, until it is destroyed or assigned to.
class [[nodiscard]] Registration {
public:
  Registration() = default;
  explicit Registration(std::function<void()> cancel) : cancel_{std::move(cancel)} {}
  Registration(Registration&& other) noexcept : cancel_{std::exchange(other.cancel_, {})} {}
  Registration& operator=(Registration other) noexcept {
    cancel_.swap(other.cancel_);
    return *this;
  }
  ~Registration() {
    if (cancel_)
      cancel_();
  }

private:
  std::function<void()> cancel_;
};

/// The subscribers of one topic. Publishers keep it, so that publishing needs no look-up. Any
/// thread may call any method.
template <class Message>
class Channel : public std::enable_shared_from_this<Channel<Message>> {
public:
  /// Gives each subscriber its own message. The last takes the original, so one costs no copy.
  void publish(Message message) {
    const auto inboxes = snapshot();
    for (std::size_t i = 0; i + 1 < inboxes->size(); ++i)
      (*inboxes)[i]->push(Message{message});
    if (!inboxes->empty())
      inboxes->back()->push(std::move(message));
  }

  [[nodiscard]] bool has_subscribers() const { return subscribed_; }

  /// Has `executor` call `handler` with each message published from now on.
  Registration subscribe(std::shared_ptr<Executor> executor,
                         typename Inbox<Message>::Handler handler,
                         QueuePolicy<Message> policy = {}) {
    auto inbox = std::make_shared<Inbox<Message>>(std::move(executor), std::move(handler),
                                                  std::move(policy));
    change([&](Inboxes& inboxes) { inboxes.push_back(inbox); });
    return Registration{[self = this->shared_from_this(), inbox] {
      inbox->close();
      self->change([&](Inboxes& inboxes) { std::erase(inboxes, inbox); });
    }};
  }

private:
  using Inboxes = std::vector<std::shared_ptr<Inbox<Message>>>;

  std::shared_ptr<const Inboxes> snapshot() {
    const std::lock_guard lock{mutex_};
    return inboxes_;
  }

  /// Changes a copy, because a publisher may be waiting at an inbox of the present list.
  void change(const std::function<void(Inboxes&)>& edit) {
    const std::lock_guard lock{mutex_};
    auto inboxes = std::make_shared<Inboxes>(*inboxes_);
    edit(*inboxes);
    subscribed_ = !inboxes->empty();
    inboxes_ = std::move(inboxes);
  }

  std::mutex mutex_;
  std::shared_ptr<const Inboxes> inboxes_ = std::make_shared<Inboxes>();
  std::atomic<bool> subscribed_ = false;
};

template <class Message>
using ChannelPtr = std::shared_ptr<Channel<Message>>;

} // namespace ergon

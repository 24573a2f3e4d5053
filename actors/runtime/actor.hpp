#pragma once

#include <ergon/actors/runtime/runtime.hpp>

namespace ergon {

/// The base of Ergon's actors. Its handlers run one at a time, so their state needs no lock.
/// Make one with `spawn`, whose pointer lets the running handler finish before the state goes.
class Actor {
public:
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  /// Handles the messages that are queued, and then no more.
  void quit() { mailbox_->close(); }

protected:
  Actor(Runtime& runtime, const std::string& name)
      : runtime_{runtime}, mailbox_{std::make_shared<Mailbox>(runtime.system(), name)} {
    mailbox_->account = runtime.account(name);
  }

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] Bus& bus() const { return runtime_.bus(); }

  template <class Message>
  Registration subscribe(const Topic<Message>& topic, typename Inbox<Message>::Handler handler,
                         std::type_identity_t<QueuePolicy<Message>> policy = {}) {
    return bus().channel(topic)->subscribe(mailbox_, std::move(handler), std::move(policy));
  }

  /// Runs `handler` in this actor whenever the descriptor becomes readable.
  Registration watch(int descriptor, std::function<void()> handler);

private:
  Runtime& runtime_;
  std::shared_ptr<Mailbox> mailbox_;
};

struct QuitAndDelete {
  void operator()(Actor* actor) const {
    actor->quit();
    delete actor;
  }
};

template <class Role>
using ActorPtr = std::unique_ptr<Role, QuitAndDelete>;

template <class Role, class... Arguments>
[[nodiscard]] ActorPtr<Role> spawn(Arguments&&... arguments) {
  return ActorPtr<Role>{new Role(std::forward<Arguments>(arguments)...)};
}

} // namespace ergon

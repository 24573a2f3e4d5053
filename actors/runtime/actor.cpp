#include <ergon/actors/runtime/actor.hpp>

namespace ergon {

Registration Actor::watch(int descriptor, std::function<void()> handler) {
  struct Readable {};
  // One queued notice says all that several would.
  auto inbox = std::make_shared<Inbox<Readable>>(
      mailbox_, [handler = std::move(handler)](Readable&) { handler(); },
      QueuePolicy<Readable>{1, [](Readable&, const Readable&) { return Overflow::absorbed; }});
  auto port =
      std::make_shared<Registration>(runtime_.watch(descriptor, [inbox] { inbox->push({}); }));
  return Registration{[port, inbox] {
    *port = {};
    inbox->close();
  }};
}

} // namespace ergon

#include <ergon/actors/profile/self_profile.hpp>

#include <ergon/actors/runtime/runtime.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

SelfProfile::SelfProfile(Runtime& runtime, std::function<void(const std::string&)> on_end)
    : runtime_{runtime}, on_end_{std::move(on_end)},
      receiver_{runtime, [this](const ProfileEvent& event) { take(event); }} {
  runtime.keep_accounts();
  runtime.profile().set({&receiver_, {true, true, true}});
}

SelfProfile::~SelfProfile() {
  runtime_.profile().set({&receiver_, {}});
  runtime_.profile().barrier();
  // Without a tick there is nothing to show, and the table would only bury an error message.
  if (const auto totals = runtime_.account("totals"); totals->totals().messages > 0)
    on_end_(table());
}

void SelfProfile::take(const ProfileEvent& event) {
  if (!event.active)
    return;
  if (event.subject == ProfileEvent::Subject::actor)
    ++actor_wake_ups_[event.name];
  else
    ++(event.subject == ProfileEvent::Subject::port ? port_wake_ups_ : worker_wake_ups_);
}

std::string SelfProfile::table() {
  auto accounts = runtime_.accounts();
  std::erase_if(accounts, [](const auto& account) { return account.second.messages == 0; });
  std::ranges::sort(accounts, std::greater{},
                    [](const auto& account) { return account.second.handling; });
  std::size_t width = 0;
  for (const auto& [name, totals] : accounts)
    width = std::max(width, printable(name).size());
  auto text = fmt::format(
      "{:<{}}  messages  wake-ups    time ms  us/message  queued us  longest us\n", "actor", width);
  using Microseconds = std::chrono::duration<double, std::micro>;
  for (const auto& [name, totals] : accounts) {
    const auto messages = static_cast<double>(totals.messages);
    const double handling = Microseconds{totals.handling}.count();
    // A custom formula's own thread wakes once for each message.
    const auto woken = actor_wake_ups_.try_emplace(name, totals.messages).first->second;
    text += fmt::format("{:<{}} {:>9} {:>9} {:>10.3f} {:>11.1f} {:>10.1f} {:>11.1f}\n",
                        printable(name), width, totals.messages, woken, handling / 1000,
                        handling / messages, Microseconds{totals.queued}.count() / messages,
                        Microseconds{totals.longest_queued}.count());
  }
  text += fmt::format("workers woke {} times, {} of them for timers and other descriptors\n",
                      worker_wake_ups_, port_wake_ups_);
  if (receiver_.dropped() > 0)
    text += fmt::format("the wake-ups lack {} events that came too fast\n", receiver_.dropped());
  return text;
}

} // namespace ergon

#include <ergon/actors/profile/system_profile.hpp>

#include <ergon/actors/runtime/runtime.hpp>
#include <ergon/bus/system/signals_blocked.hpp>
#include <ergon/sensors/system/clocks.hpp>

#include <future>

namespace ergon {

namespace {

/// Its future is also ready if a mailbox discards it.
struct BarrierJob : Job {
  void run() override { reached.set_value(); }
  std::promise<void> reached;
};

} // namespace

ProfileReceiver::ProfileReceiver(Runtime& runtime, std::function<void(const ProfileEvent&)> handler)
    : profile_{runtime.profile()} {
  const SignalsBlocked inherited;
  mailbox_ = std::make_shared<Mailbox>(runtime.system(), "profile receiver", Mailbox::Thread::own);
  const auto handle = [this, handler = std::move(handler)](const ProfileEvent& event) {
    try {
      handler(event);
    } catch (...) {
      die();
    }
  };
  const auto drop = [this](ProfileEvent& /*newest*/, const ProfileEvent& /*incoming*/) {
    ++dropped_;
    return Overflow::absorbed;
  };
  inbox_ = std::make_shared<Inbox<ProfileEvent>>(mailbox_, handle,
                                                 QueuePolicy<ProfileEvent>{capacity, drop});
}

ProfileReceiver::~ProfileReceiver() {
  die();
  mailbox_->close();
}

void ProfileReceiver::die() {
  alive_ = false;
  profile_.forget(*this);
  inbox_->close();
}

std::optional<ProfileSetting> SystemProfile::set(ProfileSetting setting) {
  const std::lock_guard lock{mutex_};
  const auto previous = setting_;
  replace(setting);
  return previous;
}

std::optional<ProfileSetting> SystemProfile::setting() const {
  const std::lock_guard lock{mutex_};
  return setting_;
}

void SystemProfile::forget(const ProfileReceiver& receiver) {
  const std::lock_guard lock{mutex_};
  if (setting_ && setting_->receiver == &receiver)
    replace({});
}

void SystemProfile::replace(ProfileSetting setting) {
  const bool on = setting.receiver != nullptr && setting.receiver->alive_;
  const auto [actors, ports, workers] = on ? setting.options : ProfileOptions{};
  if (!actors || !setting_ || setting_->receiver != setting.receiver)
    turns_.clear();
  setting_ = on ? std::optional{setting} : std::nullopt;
  wanted_ = (actors ? 1U : 0U) | (ports ? 2U : 0U) | (workers ? 4U : 0U);
}

void SystemProfile::barrier() {
  auto job = std::make_shared<BarrierJob>();
  const auto reached = job->reached.get_future();
  {
    const std::lock_guard lock{mutex_};
    if (!setting_)
      return;
    setting_->receiver->mailbox_->post(std::move(job));
  }
  const MayBlock waiting;
  reached.wait();
}

void SystemProfile::report(ProfileEvent event) {
  const std::lock_guard lock{mutex_};
  if (!wants(event.subject))
    return;
  if (event.subject == ProfileEvent::Subject::actor)
    report_actor(std::move(event));
  else
    send(std::move(event));
}

void SystemProfile::report_actor(ProfileEvent event) {
  const auto turns = turns_.find(event.id);
  if (!event.active) {
    if (turns != turns_.end() && --turns->second == 0) {
      turns_.erase(turns);
      send(std::move(event));
    }
    return;
  }
  // An actor can gain work on one thread before another has said that it had none left.
  if (turns_[event.id]++ > 0)
    send({event.subject, event.id, false, event.name});
  send(std::move(event));
}

void SystemProfile::send(ProfileEvent event) {
  event.steady_ns = monotonic_ns();
  setting_->receiver->inbox_->push(std::move(event));
}

} // namespace ergon

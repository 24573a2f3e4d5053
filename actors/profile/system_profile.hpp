#pragma once

#include <ergon/bus/delivery/inbox.hpp>

#include <map>
#include <optional>

namespace ergon {

class Runtime;
class SystemProfile;

/// An actor, a descriptor or a worker thread of the runtime has become active or inactive.
struct ProfileEvent {
  enum class Subject : std::uint8_t { actor, port, worker };

  Subject subject = Subject::actor;
  std::uint64_t id = 0; ///< CAF's id of the actor, the descriptor, or the worker's number from 1.
  bool active = false;
  std::string name;              ///< An actor's.
  std::size_t workers_awake = 0; ///< For a worker, after the change.
  std::int64_t steady_ns = 0;
};

struct ProfileOptions {
  bool runnable_actors = false;
  bool runnable_ports = false;
  bool scheduler = false;

  bool operator==(const ProfileOptions&) const = default;
};

/// The actor that gets the events. It has a thread of its own, so what it does causes none. It dies
/// when it is destroyed, which must be before its runtime is, or when its handler throws.
class ProfileReceiver {
public:
  static constexpr std::size_t capacity = 65'536;

  ProfileReceiver(Runtime& runtime, std::function<void(const ProfileEvent&)> handler);
  ProfileReceiver(const ProfileReceiver&) = delete;
  ProfileReceiver& operator=(const ProfileReceiver&) = delete;
  ~ProfileReceiver();

  /// How many events found the queue full. The runtime never waits for its receiver.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

private:
  friend SystemProfile;

  void die();

  SystemProfile& profile_;
  std::atomic<bool> alive_ = true;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<Inbox<ProfileEvent>> inbox_;
};

struct ProfileSetting {
  ProfileReceiver* receiver = nullptr;
  ProfileOptions options;

  bool operator==(const ProfileSetting&) const = default;
};

/// Reports the runtime's own activity to one receiver. For each actor, port and worker the states
/// alternate, and time never decreases. Any thread may call any method.
class SystemProfile {
public:
  /// Returns the previous setting. No receiver turns the profile off.
  std::optional<ProfileSetting> set(ProfileSetting setting);
  [[nodiscard]] std::optional<ProfileSetting> setting() const;

  /// Returns once the receiver has handled every event up to now. It must not call this itself.
  void barrier();

  /// One load, which is all that the profile costs while it is off.
  [[nodiscard]] bool wants(ProfileEvent::Subject subject) const {
    return (wanted_.load(std::memory_order_relaxed) >> static_cast<unsigned>(subject) & 1U) != 0;
  }

  /// Stamps an event of the runtime's, and sends it on if it is wanted.
  void report(ProfileEvent event);

private:
  friend ProfileReceiver;

  void forget(const ProfileReceiver& receiver);

  // These need `mutex_` held.
  void replace(ProfileSetting setting);
  void report_actor(ProfileEvent event);
  void send(ProfileEvent event);

  std::atomic<unsigned> wanted_ = 0;
  mutable std::mutex mutex_;
  std::optional<ProfileSetting> setting_;
  std::map<std::uint64_t, unsigned> turns_; ///< For each active actor, those begun and not ended.
};

} // namespace ergon

#pragma once

#include <ergon/actors/profile/system_profile.hpp>

namespace ergon {

/// Says what each of a runtime's actors costs. The system profile gives its wake-ups, and the
/// stamps on its messages give the rest. It covers the actors that are spawned after it is made.
class SelfProfile {
public:
  /// `on_end` gets the table when this is destroyed.
  SelfProfile(Runtime& runtime, std::function<void(const std::string&)> on_end);
  SelfProfile(const SelfProfile&) = delete;
  SelfProfile& operator=(const SelfProfile&) = delete;
  ~SelfProfile();

private:
  void take(const ProfileEvent& event);
  [[nodiscard]] std::string table();

  Runtime& runtime_;
  std::function<void(const std::string&)> on_end_;
  std::map<std::string, std::uint64_t> actor_wake_ups_;
  std::uint64_t port_wake_ups_ = 0;
  std::uint64_t worker_wake_ups_ = 0;
  ProfileReceiver receiver_;
};

} // namespace ergon

#pragma once

#include <ergon/bus/delivery/bus.hpp>

namespace ergon {

class SystemProfile;

/// The two clocks that stamp readings. Tests put their own in.
struct TimeSource {
  std::function<std::int64_t()> steady_ns; ///< Never steps, and stands still during suspend.
  std::function<std::int64_t()> unix_ns;

  [[nodiscard]] static TimeSource system();
};

/// A CAF actor system on Ergon's coordinator, with its bus. Its actors must end before it does.
class Runtime {
public:
  explicit Runtime(TimeSource time = TimeSource::system());
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] Bus& bus() { return bus_; }
  [[nodiscard]] caf::actor_system& system();
  [[nodiscard]] const TimeSource& time() const { return time_; }

  /// Returns a number above zero that this runtime has not returned before.
  [[nodiscard]] std::uint64_t next_id() { return ++last_id_; }

  /// See Coordinator::watch.
  Registration watch(int descriptor, std::function<void()> ready);

  /// Whether the caller is running inside an actor, where waiting for actors could deadlock.
  [[nodiscard]] bool is_own_thread() const;

  /// Makes `is_own_thread` true of the calling thread.
  static void adopt_this_thread(const Runtime* runtime);

  [[nodiscard]] SystemProfile& profile();

  /// See Coordinator::hold_to_one_worker.
  Registration hold_to_one_worker();

  /// Has the actors that are spawned from now on record what their messages cost.
  void keep_accounts();

  /// Returns the account of the actors with this name, or none if accounts are not kept.
  [[nodiscard]] std::shared_ptr<ActorAccount> account(const std::string& name);
  [[nodiscard]] std::vector<std::pair<std::string, ActorAccount::Totals>> accounts();

private:
  struct System;

  TimeSource time_;
  std::atomic<std::uint64_t> last_id_ = 0;
  std::mutex accounts_mutex_;
  bool keeps_accounts_ = false;
  std::map<std::string, std::shared_ptr<ActorAccount>> accounts_;
  Bus bus_;
  std::unique_ptr<System> system_;
};

} // namespace ergon

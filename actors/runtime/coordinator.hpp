#pragma once

#include <ergon/actors/profile/system_profile.hpp>
#include <ergon/bus/delivery/channel.hpp>
#include <ergon/bus/descriptor.hpp>

#include <caf/detail/thread_safe_actor_clock.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <deque>
#include <map>
#include <thread>

namespace ergon {

/// CAF's own schedulers poll for work or hand each message to another thread, which costs a
/// profiler far more than the work itself. Here the thread that a timer wakes runs the whole tick.
///
/// Every idle worker waits on one epoll descriptor, and the kernel wakes one of them for each
/// event. A worker that enters a MayBlock stretch makes sure that another is waiting. So a stalled
/// output delays no tick, yet an output that does not stall costs no second wake-up. A
/// user's actor may block without saying so, and each of its turns counts as such a stretch.
class Coordinator : public caf::scheduler::abstract_coordinator, private MayBlock::Listener {
public:
  explicit Coordinator(caf::actor_system& system);

  /// Calls `ready` on a worker each time that the descriptor becomes readable. It must not block.
  /// No call is running or starts once the registration has ended.
  Registration watch(int descriptor, std::function<void()> ready);

  [[nodiscard]] bool is_own_thread() const;
  [[nodiscard]] SystemProfile& profile() { return profile_; }

  /// While the registration lasts, one worker runs all actors, users' too. Another takes over only
  /// during a MayBlock stretch, which could otherwise never end.
  Registration hold_to_one_worker();

  /// Returns whether there was a moment, within this time, at which no user's actor was running.
  [[nodiscard]] bool await_users_actors(std::chrono::nanoseconds limit);

  void enqueue(caf::resumable* job) override;
  caf::actor_clock& clock() noexcept override { return clock_; }
  void start() override;
  void stop() override;

private:
  class Unit;

  void enter_blocking() override;
  void leave_blocking() override;

  void work(std::size_t worker);
  void run_next_job(Unit& unit, std::unique_lock<std::mutex>& lock);
  void wait_for_event(std::size_t worker, std::unique_lock<std::mutex>& lock);
  void serve_port(std::uint64_t port);
  void report_actor(caf::resumable* job, bool active);

  // These need `mutex_` held.
  void add_worker();
  void wake_a_worker();
  void report_worker(std::size_t worker, bool active);

  struct Port {
    int descriptor = -1;
    std::function<void()> ready;
  };

  SystemProfile profile_;
  Descriptor epoll_;
  Descriptor wake_;

  std::mutex mutex_;
  std::deque<caf::resumable*> jobs_;
  std::vector<std::thread> workers_;
  std::size_t running_ = 0; ///< Workers that will look at `jobs_` before they wait or block.
  std::size_t waiting_ = 0;
  std::size_t awake_ = 0; ///< Those that are not waiting, whether they run or block.
  std::size_t holds_ = 0;
  std::size_t users_actors_running_ = 0;
  std::condition_variable users_actor_returned_;
  bool wake_pending_ = false;
  bool stopping_ = false;

  std::mutex ports_mutex_;
  std::map<std::uint64_t, Port> ports_;
  std::uint64_t last_port_ = 0;

  caf::detail::thread_safe_actor_clock clock_;
  std::thread clock_thread_;
};

} // namespace ergon

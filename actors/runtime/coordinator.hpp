#pragma once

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
/// output delays no tick, yet an output that does not stall costs no second wake-up.
class Coordinator : public caf::scheduler::abstract_coordinator, private MayBlock::Listener {
public:
  explicit Coordinator(caf::actor_system& system);

  /// Calls `ready` on a worker each time that the descriptor becomes readable. It must not block.
  /// No call is running or starts once the registration has ended.
  Registration watch(int descriptor, std::function<void()> ready);

  [[nodiscard]] bool is_own_thread() const;

  void enqueue(caf::resumable* job) override;
  caf::actor_clock& clock() noexcept override { return clock_; }
  void start() override;
  void stop() override;

private:
  class Unit;

  void enter_blocking() override;
  void leave_blocking() override;

  void work();
  void wait_for_event(std::unique_lock<std::mutex>& lock);

  // These need `mutex_` held.
  void add_worker();
  void wake_a_worker();

  Descriptor epoll_;
  Descriptor wake_;

  std::mutex mutex_;
  std::deque<caf::resumable*> jobs_;
  std::vector<std::thread> workers_;
  std::size_t running_ = 0; ///< Workers that will look at `jobs_` before they wait or block.
  std::size_t waiting_ = 0;
  bool wake_pending_ = false;
  bool stopping_ = false;

  std::mutex ports_mutex_;
  std::map<std::uint64_t, std::function<void()>> ports_;
  std::uint64_t last_port_ = 0;

  caf::detail::thread_safe_actor_clock clock_;
  std::thread clock_thread_;
};

} // namespace ergon

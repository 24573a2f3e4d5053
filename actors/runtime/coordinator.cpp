#include <ergon/actors/runtime/coordinator.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/signals_blocked.hpp>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/execution_unit.hpp>
#include <caf/resumable.hpp>
#include <sys/epoll.h>
#include <sys/eventfd.h>

namespace ergon {

namespace {

constexpr std::uint64_t wake_port = 0;

thread_local const Coordinator* thread_owner = nullptr;

void add_to_epoll(const Descriptor& epoll, int descriptor, std::uint64_t port) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.u64 = port}};
  if (::epoll_ctl(epoll.number(), EPOLL_CTL_ADD, descriptor, &event) != 0)
    throw Error{with_errno("cannot wait on a descriptor", errno)};
}

/// Stands in for CAF's printer, a thread that writes unexpected messages and uncaught exceptions
/// to standard output.
class SilentPrinter : public caf::event_based_actor {
public:
  using caf::event_based_actor::event_based_actor;

  caf::behavior make_behavior() override {
    set_default_handler([](caf::scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
      return caf::message{};
    });
    return {[](caf::unit_t) {}};
  }
};

} // namespace

class Coordinator::Unit : public caf::execution_unit {
public:
  explicit Unit(Coordinator& owner) : caf::execution_unit{&owner.system()}, owner_{owner} {}
  void exec_later(caf::resumable* job) override { owner_.enqueue(job); }

private:
  Coordinator& owner_;
};

Coordinator::Coordinator(caf::actor_system& system)
    : abstract_coordinator{system}, epoll_{::epoll_create1(EPOLL_CLOEXEC)},
      wake_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (!epoll_ || !wake_)
    throw Error{with_errno("cannot start the actor runtime", errno)};
  // Edge-triggered, so each write wakes one worker and nobody has to read it.
  add_to_epoll(epoll_, wake_.number(), wake_port);
}

Registration Coordinator::watch(int descriptor, std::function<void()> ready) {
  const std::lock_guard lock{ports_mutex_};
  const auto port = ++last_port_;
  add_to_epoll(epoll_, descriptor, port);
  ports_[port] = {descriptor, std::move(ready)};
  return Registration{[this, descriptor, port] {
    const std::lock_guard cancelling{ports_mutex_};
    ::epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, descriptor, nullptr);
    ports_.erase(port);
  }};
}

bool Coordinator::is_own_thread() const {
  return thread_owner == this;
}

Registration Coordinator::hold_to_one_worker() {
  const std::lock_guard lock{mutex_};
  ++holds_;
  wake_a_worker();
  return Registration{[this] {
    const std::lock_guard releasing{mutex_};
    --holds_;
    wake_a_worker();
  }};
}

bool Coordinator::await_users_actors(std::chrono::nanoseconds limit) {
  std::unique_lock lock{mutex_};
  return users_actor_returned_.wait_for(lock, limit, [this] { return users_actors_running_ == 0; });
}

void Coordinator::report_actor(caf::resumable* job, bool active) {
  if (const auto* actor = dynamic_cast<caf::scheduled_actor*>(job))
    profile_.report({ProfileEvent::Subject::actor, actor->id(), active, actor->name()});
}

void Coordinator::report_worker(std::size_t worker, bool active) {
  awake_ = active ? awake_ + 1 : awake_ - 1;
  if (profile_.wants(ProfileEvent::Subject::worker))
    profile_.report({ProfileEvent::Subject::worker, worker, active, {}, awake_});
}

void Coordinator::enqueue(caf::resumable* job) {
  if (profile_.wants(ProfileEvent::Subject::actor))
    report_actor(job, true);
  const std::lock_guard lock{mutex_};
  jobs_.push_back(job);
  if (running_ == 0)
    wake_a_worker();
}

void Coordinator::enter_blocking() {
  const std::lock_guard lock{mutex_};
  if (--running_ > 0)
    return;
  if (waiting_ == 0)
    add_worker();
  else if (!jobs_.empty())
    wake_a_worker();
}

void Coordinator::leave_blocking() {
  const std::lock_guard lock{mutex_};
  ++running_;
}

void Coordinator::wake_a_worker() {
  if (!std::exchange(wake_pending_, true))
    ::eventfd_write(wake_.number(), 1);
}

void Coordinator::add_worker() {
  if (stopping_)
    return;
  const SignalsBlocked inherited;
  try {
    workers_.emplace_back([this, worker = workers_.size() + 1] { work(worker); });
    ++running_;
  } catch (const std::system_error&) {
    // Out of threads, the workers that there are carry on, with ticks late at worst.
    if (workers_.empty())
      throw;
  }
}

void Coordinator::work(std::size_t worker) {
  thread_owner = this;
  MayBlock::listen_on_this_thread(this);
  Unit unit{*this};
  std::unique_lock lock{mutex_};
  report_worker(worker, true);
  while (!stopping_) {
    if (jobs_.empty() || (holds_ > 0 && running_ > 1))
      wait_for_event(worker, lock);
    else
      run_next_job(unit, lock);
  }
  ::eventfd_write(wake_.number(), 1);
}

void Coordinator::run_next_job(Unit& unit, std::unique_lock<std::mutex>& lock) {
  auto* job = jobs_.front();
  jobs_.pop_front();
  const bool users = !Mailbox::runs(*job);
  const bool may_block = users && holds_ == 0;
  users_actors_running_ += users ? 1 : 0;
  lock.unlock();
  std::optional<MayBlock> in_users_actor;
  if (may_block)
    in_users_actor.emplace();
  constexpr std::size_t messages_per_turn = 64;
  const bool again = job->resume(&unit, messages_per_turn) == caf::resumable::resume_later;
  if (!again) {
    if (profile_.wants(ProfileEvent::Subject::actor))
      report_actor(job, false);
    intrusive_ptr_release(job);
  }
  in_users_actor.reset();
  lock.lock();
  if (again)
    jobs_.push_back(job);
  if (users && --users_actors_running_ == 0)
    users_actor_returned_.notify_all();
}

void Coordinator::wait_for_event(std::size_t worker, std::unique_lock<std::mutex>& lock) {
  --running_;
  ++waiting_;
  report_worker(worker, false);
  lock.unlock();
  epoll_event event{};
  const bool woken = ::epoll_wait(epoll_.number(), &event, 1, -1) == 1;
  lock.lock();
  --waiting_;
  ++running_;
  report_worker(worker, true);
  if (!woken)
    return;
  if (event.data.u64 == wake_port) {
    wake_pending_ = false;
    return;
  }
  lock.unlock();
  serve_port(event.data.u64);
  lock.lock();
}

void Coordinator::serve_port(std::uint64_t port) {
  const std::lock_guard serving{ports_mutex_};
  const auto found = ports_.find(port);
  if (found == ports_.end())
    return;
  const auto descriptor = static_cast<std::uint64_t>(found->second.descriptor);
  const bool profiled = profile_.wants(ProfileEvent::Subject::port);
  if (profiled)
    profile_.report({ProfileEvent::Subject::port, descriptor, true});
  found->second.ready();
  if (profiled)
    profile_.report({ProfileEvent::Subject::port, descriptor, false});
}

void Coordinator::start() {
  const SignalsBlocked inherited;
  {
    const std::lock_guard lock{mutex_};
    add_worker();
  }
  clock_thread_ = std::thread{[this] { clock_.run_dispatch_loop(); }};
  utility_actors_[printer_id] = system().spawn<SilentPrinter, caf::hidden + caf::lazy_init>();
}

void Coordinator::stop() {
  stop_actors();
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  // Each worker wakes the next as it leaves.
  ::eventfd_write(wake_.number(), 1);
  for (auto& worker : workers_)
    worker.join();
  while (!jobs_.empty()) {
    auto* job = jobs_.front();
    jobs_.pop_front();
    cleanup_and_release(job);
  }
  clock_.cancel_dispatch_loop();
  clock_thread_.join();
}

} // namespace ergon

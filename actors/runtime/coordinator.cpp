#include <ergon/actors/runtime/coordinator.hpp>

#include <ergon/bus/error.hpp>

#include <caf/execution_unit.hpp>
#include <caf/resumable.hpp>
#include <csignal>
#include <sys/epoll.h>
#include <sys/eventfd.h>

namespace ergon {

namespace {

constexpr std::uint64_t wake_port = 0;

thread_local const Coordinator* thread_owner = nullptr;

/// Threads inherit their maker's signal mask, and ours must never take the program's signals.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
  sigset_t previous_{};
};

void add_to_epoll(const Descriptor& epoll, int descriptor, std::uint64_t port) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.u64 = port}};
  if (::epoll_ctl(epoll.number(), EPOLL_CTL_ADD, descriptor, &event) != 0)
    throw Error{with_errno("cannot wait on a descriptor", errno)};
}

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
  ports_[port] = std::move(ready);
  return Registration{[this, descriptor, port] {
    const std::lock_guard cancelling{ports_mutex_};
    ::epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, descriptor, nullptr);
    ports_.erase(port);
  }};
}

bool Coordinator::is_own_thread() const {
  return thread_owner == this;
}

void Coordinator::enqueue(caf::resumable* job) {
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
    workers_.emplace_back([this] { work(); });
    ++running_;
  } catch (const std::system_error&) {
    // Out of threads, the workers that there are carry on, with ticks late at worst.
    if (workers_.empty())
      throw;
  }
}

void Coordinator::work() {
  thread_owner = this;
  MayBlock::listen_on_this_thread(this);
  Unit unit{*this};
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    if (jobs_.empty()) {
      wait_for_event(lock);
      continue;
    }
    auto* job = jobs_.front();
    jobs_.pop_front();
    lock.unlock();
    constexpr std::size_t messages_per_turn = 64;
    const bool again = job->resume(&unit, messages_per_turn) == caf::resumable::resume_later;
    if (!again)
      intrusive_ptr_release(job);
    lock.lock();
    if (again)
      jobs_.push_back(job);
  }
  ::eventfd_write(wake_.number(), 1);
}

void Coordinator::wait_for_event(std::unique_lock<std::mutex>& lock) {
  --running_;
  ++waiting_;
  lock.unlock();
  epoll_event event{};
  const bool woken = ::epoll_wait(epoll_.number(), &event, 1, -1) == 1;
  lock.lock();
  --waiting_;
  ++running_;
  if (!woken)
    return;
  if (event.data.u64 == wake_port) {
    wake_pending_ = false;
    return;
  }
  lock.unlock();
  {
    const std::lock_guard serving{ports_mutex_};
    if (const auto port = ports_.find(event.data.u64); port != ports_.end())
      port->second();
  }
  lock.lock();
}

void Coordinator::start() {
  const SignalsBlocked inherited;
  {
    const std::lock_guard lock{mutex_};
    add_worker();
  }
  clock_thread_ = std::thread{[this] { clock_.run_dispatch_loop(); }};
  abstract_coordinator::start();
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

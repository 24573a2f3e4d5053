#pragma once

#include <ergon/bus/delivery/mailbox.hpp>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace ergon {

/// What became of a message that met a full queue.
enum class Overflow {
  absorbed, ///< It was merged into the newest queued message, or dropped and counted.
  wait,     ///< The publisher waits for room.
};

template <class Message>
struct QueuePolicy {
  std::size_t capacity = 16;

  /// Called on the publisher's thread, with the queue locked. If empty, publishers always wait.
  std::function<Overflow(Message& newest, const Message& incoming)> on_full;

  /// If set, the subscriber calls it when it has handled all that it took from the queue at once.
  std::function<void()> after_burst;
};

/// One subscriber's bounded queue. The subscriber takes all that is queued at once, so a burst
/// costs one wake-up, and at most twice the capacity is held.
template <class Message>
class Inbox : public Job, public std::enable_shared_from_this<Inbox<Message>> {
public:
  using Handler = std::function<void(Message&)>;

  Inbox(std::shared_ptr<Executor> executor, Handler handler, QueuePolicy<Message> policy)
      : executor_{std::move(executor)}, handler_{std::move(handler)}, policy_{std::move(policy)} {}

  void push(Message&& message) {
    std::unique_lock lock{mutex_};
    if (open_ && queued_.size() >= policy_.capacity) {
      if (policy_.on_full && policy_.on_full(queued_.back(), message) == Overflow::absorbed)
        return;
      const MayBlock waiting;
      room_.wait(lock, [this] { return !open_ || queued_.size() < policy_.capacity; });
    }
    if (!open_)
      return;
    queued_.push_back(std::move(message));
    if (account_)
      queued_at_.push_back(Clock::now());
    if (queued_.size() > 1)
      return;
    lock.unlock();
    executor_->post(this->shared_from_this());
  }

  /// Refuses further messages and releases waiting publishers. No handler call starts afterwards.
  void close() {
    const std::lock_guard lock{mutex_};
    open_ = false;
    room_.notify_all();
  }

  void run() override {
    {
      const std::lock_guard lock{mutex_};
      taken_.swap(queued_);
      if (account_)
        taken_at_.swap(queued_at_);
    }
    if (taken_.size() >= policy_.capacity)
      room_.notify_all();
    if (account_)
      handle_and_record();
    else
      for (auto& message : taken_)
        if (open_)
          handler_(message);
    taken_.clear();
    if (open_ && policy_.after_burst)
      policy_.after_burst();
  }

private:
  using Clock = std::chrono::steady_clock;

  void handle_and_record() {
    for (std::size_t i = 0; i < taken_.size() && open_; ++i) {
      const auto began = Clock::now();
      handler_(taken_[i]);
      account_->record(began - taken_at_[i], Clock::now() - began);
    }
    taken_at_.clear();
  }

  std::shared_ptr<Executor> executor_;
  std::shared_ptr<ActorAccount> account_ = executor_->account;
  Handler handler_;
  QueuePolicy<Message> policy_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::vector<Message> queued_;
  std::vector<Message> taken_;
  std::atomic<bool> open_ = true;
  std::vector<Clock::time_point> queued_at_;
  std::vector<Clock::time_point> taken_at_;
};

} // namespace ergon

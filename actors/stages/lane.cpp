#include <ergon/actors/stages/lane.hpp>

#include <ergon/bus/system/signals_blocked.hpp>

namespace ergon {

struct Lane::Shared : Diagnostics {
  Shared(Runtime& runtime, Recipe<Formula> recipe, std::shared_ptr<Journal> monitors)
      : owner{&runtime}, time{runtime.time()}, account{runtime.account(recipe.name)},
        journal{std::move(monitors)} {
    const auto fail = [this](const std::exception_ptr& failure) {
      tell([&] { journal->fail(failure); });
    };
    formula.emplace(std::move(recipe), time, *this,
                    Supervised<Formula>::Hooks{[this](Formula& made) { made.start(*this); }, fail});
  }

  void tell(const std::function<void()>& write) {
    const std::lock_guard lock{journal_mutex};
    if (journal)
      write();
  }

  void count(Anomaly anomaly, std::uint64_t times) override {
    tell([&] { journal->count(anomaly, times); });
  }

  void notice(const std::string& text) override {
    tell([&] { journal->notice(text); });
  }

  void work() {
    Runtime::adopt_this_thread(owner);
    std::unique_lock lock{mutex};
    for (;;) {
      changed.wait(lock, [this] { return calling || closing; });
      if (closing)
        break;
      lock.unlock();
      const auto began = Clock::now();
      if (!formula->call([this](Formula& called) { called.apply(frame, *this); }))
        frame = {};
      took = Clock::now() - began;
      if (account)
        account->record(began - given_at, took);
      lock.lock();
      calling = false;
      lock.unlock();
      changed.notify_all();
      lock.lock();
    }
  }

  const Runtime* owner;
  TimeSource time;
  std::shared_ptr<ActorAccount> account;
  std::mutex journal_mutex;
  std::shared_ptr<Journal> journal; ///< None once the thread is left behind.
  std::optional<Supervised<Formula>> formula;

  std::mutex mutex;
  std::condition_variable changed;
  bool calling = false;
  bool closing = false;

  // These belong to the thread while it is calling.
  Frame frame;
  Clock::time_point given_at;
  Clock::duration took{};
};

Lane::Lane(Runtime& runtime, Recipe<Formula> recipe, std::shared_ptr<Journal> journal) {
  const SignalsBlocked inherited;
  shared_ = std::make_shared<Shared>(runtime, std::move(recipe), std::move(journal));
  thread_ = std::thread{[shared = shared_] { shared->work(); }};
}

Lane::~Lane() {
  std::unique_lock lock{shared_->mutex};
  shared_->closing = true;
  const bool stuck = shared_->calling;
  lock.unlock();
  shared_->changed.notify_all();
  if (!stuck) {
    thread_.join();
    return;
  }
  shared_->tell([this] { shared_->journal.reset(); });
  thread_.detach();
}

void Lane::give(Frame frame) {
  {
    const std::lock_guard lock{shared_->mutex};
    shared_->frame = std::move(frame);
    shared_->given_at = Clock::now();
    shared_->calling = true;
  }
  shared_->changed.notify_all();
}

std::optional<Frame> Lane::take(Clock::time_point deadline) {
  const MayBlock waiting;
  std::unique_lock lock{shared_->mutex};
  if (!shared_->changed.wait_until(lock, deadline, [this] { return !shared_->calling; }))
    return std::nullopt;
  took_ = shared_->took;
  return std::move(shared_->frame);
}

Lane::Clock::time_point Lane::given_at() const {
  return shared_->given_at;
}

} // namespace ergon

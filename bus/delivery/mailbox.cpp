#include <ergon/bus/delivery/mailbox.hpp>

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <future>
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::shared_ptr<ergon::Job>)

namespace ergon {

namespace {

thread_local MayBlock::Listener* blocking_listener = nullptr;

/// TSan cannot see inside CAF's library, so it is told of the order that an actor's queue gives.
void tell_tsan_of_turn([[maybe_unused]] caf::abstract_actor* actor, [[maybe_unused]] bool starts) {
#ifdef __SANITIZE_THREAD__
  starts ? __tsan_acquire(actor) : __tsan_release(actor);
#endif
}

class JobRunner : public caf::event_based_actor {
public:
  JobRunner(caf::actor_config& config, std::string name, std::shared_ptr<std::promise<void>> ended)
      : caf::event_based_actor{config}, name_{std::move(name)}, ended_{std::move(ended)} {}

  const char* name() const override { return name_.c_str(); }

  /// An empty job ends the actor.
  caf::behavior make_behavior() override {
    return {[this](const std::shared_ptr<Job>& job) {
      tell_tsan_of_turn(this, true);
      if (job) {
        job->run();
        tell_tsan_of_turn(this, false);
      } else {
        quit();
        ended_->set_value();
      }
    }};
  }

private:
  std::string name_;
  std::shared_ptr<std::promise<void>> ended_;
};

} // namespace

struct Mailbox::Handle {
  caf::actor actor;
  std::future<void> ended;
};

Mailbox::Mailbox(caf::actor_system& system, std::string name, Thread thread)
    : handle_{std::make_unique<Handle>()} {
  auto ended = std::make_shared<std::promise<void>>();
  handle_->ended = ended->get_future();
  handle_->actor = thread == Thread::own
                       ? system.spawn<JobRunner, caf::detached>(std::move(name), std::move(ended))
                       : system.spawn<JobRunner>(std::move(name), std::move(ended));
}

bool Mailbox::runs(const caf::resumable& actor) {
  return typeid(actor) == typeid(JobRunner);
}

Mailbox::~Mailbox() {
  close();
}

void Mailbox::post(std::shared_ptr<Job> job) {
  auto* actor = caf::actor_cast<caf::abstract_actor*>(handle_->actor);
  auto message = caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(job));
  tell_tsan_of_turn(actor, false);
  actor->enqueue(std::move(message), nullptr);
}

void Mailbox::close() {
  if (!handle_->ended.valid())
    return;
  Mailbox::post(nullptr);
  const MayBlock waiting;
  handle_->ended.get();
}

MayBlock::MayBlock() : listener_{std::exchange(blocking_listener, nullptr)} {
  if (listener_ != nullptr)
    listener_->enter_blocking();
}

MayBlock::~MayBlock() {
  blocking_listener = listener_;
  if (listener_ != nullptr)
    listener_->leave_blocking();
}

void MayBlock::listen_on_this_thread(Listener* listener) {
  blocking_listener = listener;
}

} // namespace ergon

#pragma once

#include <ergon/bus/delivery/account.hpp>

#include <memory>
#include <string>

namespace caf {
class actor_system;
class resumable;
} // namespace caf

namespace ergon {

/// Something for an actor to do. It must not throw.
class Job {
public:
  virtual ~Job() = default;
  virtual void run() = 0;
};

/// Something that can be asked to run jobs, one at a time and in order. Any thread may ask.
class Executor {
public:
  virtual ~Executor() = default;
  virtual void post(std::shared_ptr<Job> job) = 0;

  /// If set, the inboxes made from then on stamp their messages, and record here what each cost.
  std::shared_ptr<ActorAccount> account;
};

/// A CAF actor that runs the jobs posted to it. CAF's mailboxes have no bound, so messages wait in
/// a subscription's own queue, and the mailbox holds at most one job for each subscription.
class Mailbox : public Executor {
public:
  enum class Thread { shared, own };

  Mailbox(caf::actor_system& system, std::string name, Thread thread = Thread::shared);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() override;

  void post(std::shared_ptr<Job> job) override;

  /// Waits for the jobs posted so far and ends the actor. Later jobs are discarded. The actor
  /// itself must not call this.
  void close();

  /// Whether this is the actor of a Mailbox, which says when it may block, as others do not.
  [[nodiscard]] static bool runs(const caf::resumable& actor);

private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

/// Marks a stretch in which the calling thread may wait for long. If it is one of the runtime's
/// threads, another takes over its timers and queued work meanwhile. Stretches may nest.
class MayBlock {
public:
  /// What a thread of the runtime installs to hear of such stretches.
  class Listener {
  public:
    virtual ~Listener() = default;
    virtual void enter_blocking() = 0;
    virtual void leave_blocking() = 0;
  };

  MayBlock();
  MayBlock(const MayBlock&) = delete;
  MayBlock& operator=(const MayBlock&) = delete;
  ~MayBlock();

  static void listen_on_this_thread(Listener* listener);

private:
  Listener* listener_;
};

} // namespace ergon

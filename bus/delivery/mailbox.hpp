#pragma once

#include <memory>
#include <string>

namespace caf {
class actor_system;
}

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
};

/// A CAF actor that runs the jobs posted to it. CAF's mailboxes have no bound, so messages wait in
/// a subscription's own queue, and the mailbox holds at most one job for each subscription.
class Mailbox : public Executor {
public:
  Mailbox(caf::actor_system& system, std::string name);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() override;

  void post(std::shared_ptr<Job> job) override;

  /// Waits for the jobs posted so far and ends the actor. Later jobs are discarded. The actor
  /// itself must not call this.
  void close();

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

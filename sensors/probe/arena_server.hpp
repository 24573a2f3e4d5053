#pragma once

#include <ergon/sensors/energy/worker.hpp>
#include <ergon/sensors/probe/protocol.hpp>
#include <ergon/sensors/sched/shared_memory.hpp>

#include <deque>
#include <optional>
#include <string>

namespace ergon {

/// Owns an arena, and hands it to each process that knows the password, which is in the program's
/// environment. A socket reaches processes that have closed their descriptors or changed user.
class ArenaServer {
public:
  ArenaServer();

  [[nodiscard]] probe::Arena& arena() { return *arena_; }

  /// The value of `probe::address_variable`.
  [[nodiscard]] const std::string& address() const { return address_; }

  /// Stops serving, and hears what is still unread, so that the next three are final.
  void settle();

  [[nodiscard]] bool loaded() const { return loaded_; }     ///< By some process.
  [[nodiscard]] bool attached() const { return attached_; } ///< Some process has made a call.
  [[nodiscard]] bool failed() const { return failed_; }     ///< One could not map the arena.

private:
  struct Visitor {
    Descriptor line;
    bool served = false;
  };

  void show_life();
  void serve(const StopSignal& stop);
  void receive();
  void hear(Visitor& visitor);

  Descriptor memory_;
  SharedMemory<probe::Arena> arena_;
  std::string address_;
  Descriptor socket_;
  std::deque<Visitor> visitors_;
  std::atomic<bool> loaded_ = false;
  std::atomic<bool> attached_ = false;
  std::atomic<bool> failed_ = false;
  robust_list_head held_futexes_{};
  robust_list held_life_{};
  std::optional<Worker> worker_;
};

} // namespace ergon

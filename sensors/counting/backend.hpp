#pragma once

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/tasks/roster.hpp>

struct bpf_object;

namespace ergon {

/// What a counter sensor counts, and where.
struct CountingSetup {
  Roots roots;
  Topology topology;
  std::vector<Event> events;
  bool per_core = false;
  ContainerSettings containers;
  std::shared_ptr<CounterSource> source = CounterSource::kernel();
  bool sched_programs = false; ///< Whether the bpf back end also loads the scheduler's programs.
  Roster::Listener on_placed;

  [[nodiscard]] CellLayout layout() const {
    return {events.size() + 1, per_core ? topology.cores : 0};
  }
};

/// Whether a back end can give a measure. Where it cannot, the figure is always unknown.
struct Coverage {
  bool whole = false;
  bool per_core = false;
  Mark marks = Mark::none;
  std::string problem; ///< Why not, if not whole.
};

/// A way to follow processes and to count for them. It credits the accounts that the roster gives
/// each process. The setup and the roster outlive it.
class Backend {
public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual Coverage coverage(std::size_t measure) const = 0;

  /// Whether it also credits the roster's machine accounts.
  [[nodiscard]] virtual bool counts_machine() const { return false; }

  /// Its loaded BPF programs, if it has any.
  [[nodiscard]] virtual bpf_object* bpf_programs() const { return nullptr; }

  /// Whether there may be processes that it cannot see at all.
  [[nodiscard]] virtual bool is_half_blind() const { return false; }

  /// Takes stock of all processes and classifies them again. Called when the roster has changed.
  virtual void survey(Diagnostics& diagnostics) = 0;

  /// Lets go of what served only monitors that have stopped.
  virtual void forget_stopped() {}

  /// Credits all that has happened since the previous call. After the last tick nothing may be
  /// left for later.
  virtual void read(Phase phase, Diagnostics& diagnostics) = 0;

  /// A descriptor that becomes readable when `read` should not wait for the next tick, or -1.
  [[nodiscard]] virtual int descriptor() const { return -1; }

  [[nodiscard]] virtual std::vector<const Process*> processes() const = 0;
};

/// Credits a count to a core's cell and to the whole machine's.
void credit_count(const Accounts& accounts, const CellLayout& layout, std::size_t measure, int core,
                  Figure count);

/// Counts the anomaly, if a counter's result was scaled or is unknown.
void note_multiplexing(Figure count, Diagnostics& diagnostics);

} // namespace ergon

#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/bpf/protocol.h>
#include <ergon/sensors/counting/backend.hpp>
#include <ergon/sensors/events/counter_plan.hpp>

#include <chrono>
#include <functional>

struct accounting_bpf;
struct ring_buffer;

namespace ergon {

/// The loaded BPF programs and the memory that they share with us. Nothing is pinned, so the kernel
/// detaches everything when the process ends, however it ends.
class Programs {
public:
  using Number = std::uint16_t; ///< Of an image or a slot.
  using RecordHandler = std::function<void(const record& header, std::string_view text)>;

  /// Throws an Error that says why, if the kernel will not have them.
  Programs(const CountingSetup& setup, const CounterPlan& plan);
  Programs(const Programs&) = delete;
  Programs& operator=(const Programs&) = delete;
  ~Programs();

  [[nodiscard]] std::size_t lanes() const { return lanes_; }
  [[nodiscard]] std::size_t usage_columns() const { return usage_columns_; }
  [[nodiscard]] std::size_t columns() const { return usage_columns_ + 3 * counted_.size(); }

  /// The event behind each counter, and why some planned ones have none.
  [[nodiscard]] const std::vector<std::size_t>& counted() const { return counted_; }
  [[nodiscard]] int open_error() const { return open_error_; }

  /// A slot's running totals: all columns for each lane in turn. The kernel keeps adding to them.
  [[nodiscard]] std::span<std::int64_t> counts(Number slot);

  [[nodiscard]] std::optional<Number> take_number();
  void give_back(Number number);

  void point(Number image, Number slot);

  /// Whether idle time and unknown processes are counted, in SLOT_IDLE and SLOT_OTHER.
  void count_machine(bool counted);

  /// Has each CPU that is running something counted credit it now. `moved` says that a process on
  /// any busy CPU may have changed slots.
  void flush(bool moved);

  void drain(const RecordHandler& handle);
  [[nodiscard]] std::vector<record> survey();
  [[nodiscard]] bpf_object* object() const;
  [[nodiscard]] int descriptor() const;
  [[nodiscard]] std::uint64_t records_lost() const;
  [[nodiscard]] std::uint64_t take_stretches_missed();

private:
  template <class Element>
  using Mapped = std::unique_ptr<Element, std::function<void(Element*)>>;

  void choose_sizes(const CountingSetup& setup, const CounterPlan& plan);
  void load();
  void open_counters(std::size_t cpu);
  void reopen_counters(std::size_t cpu);
  void attach();

  const CounterPlan& plan_;
  CounterSource& source_;
  std::unique_ptr<accounting_bpf, void (*)(accounting_bpf*)> skeleton_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  std::size_t cpus_ = 0;
  std::size_t lanes_ = 1;
  std::size_t slots_ = MOST_SLOTS;
  std::size_t usage_columns_ = 4;
  std::vector<std::size_t> counted_;
  std::vector<std::vector<Descriptor>> counters_; ///< By CPU.
  int open_error_ = 0;
  std::chrono::steady_clock::time_point next_full_flush_;
  std::chrono::steady_clock::time_point next_reopening_;
  Mapped<cpu_state> cpu_states_;
  Mapped<std::int64_t> counts_;
  const RecordHandler* handler_ = nullptr;
  std::exception_ptr handler_failure_;
};

} // namespace ergon

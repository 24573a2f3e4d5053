#pragma once

#include <ergon/sensors/call_traces/call_nester.hpp>
#include <ergon/sensors/call_traces/text_table.hpp>
#include <ergon/sensors/traces/limits.hpp>

#include <unordered_map>

namespace ergon::traces {

/// Gathers a whole trace's calls and samples in any order, and then gives them out in batches.
class CallLog {
public:
  explicit CallLog(std::size_t run_records = RecordSorter::default_run) : sorter_{run_records} {}

  [[nodiscard]] SymbolId symbol_of(const Symbol& symbol);
  [[nodiscard]] StackId stack_of(StackId caller, SymbolId symbol);

  /// Stands for a stack that the trace does not give.
  [[nodiscard]] StackId unknown_stack();

  /// Numbers the threads from 0.
  [[nodiscard]] std::uint32_t track_of(int pid, int tid);
  [[nodiscard]] std::span<ThreadInfo> threads() { return threads_; }

  void add(const CallRecord& record) {
    auto& seen = seen_[record.track];
    const bool is_call = record.type <= CallRecord::Type::complete;
    // A complete call is in order by its start or by its end, as its writer chose.
    const auto end_ns = record.ts + (record.type == CallRecord::Type::complete ? record.amount : 0);
    reordered_ += is_call && end_ns < seen.latest_ns ? 1U : 0U;
    seen.latest_ns = is_call ? std::max(seen.latest_ns, record.ts) : seen.latest_ns;
    seen.types |= 1U << static_cast<unsigned>(record.type);
    if (!is_call)
      limits::weight.check(weight_ += static_cast<std::uint64_t>(record.amount));
    ++size_;
    sorter_.add(record);
  }

  /// For an input that defines its paths after their samples: the stack of each sample's `what`.
  void map_paths(std::vector<StackId> stacks) { paths_ = std::move(stacks); }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Names stay.
  void forget_records();

  /// Returns null at the end. Nothing may be added after the first call. The first batch has all
  /// names, and comes even if it is empty.
  [[nodiscard]] std::shared_ptr<const CallBatch> next(Diagnostics& diagnostics);

private:
  struct Seen {
    std::int64_t latest_ns = -CallNester::never;
    unsigned types = 0;
  };

  void start(CallBatch& batch, Diagnostics& diagnostics);
  void add_samples(std::span<const CallRecord> records, CallBatch& batch) const;

  RecordSorter sorter_;
  std::optional<CallNester> nester_;
  std::span<const CallRecord> ahead_;
  std::vector<Symbol> symbols_;
  std::unordered_map<std::string, SymbolId> symbol_ids_;
  std::vector<Stack> stacks_;
  std::vector<std::uint32_t> depths_{0}; ///< By stack.
  std::unordered_map<std::uint64_t, StackId> stack_ids_;
  std::vector<StackId> paths_;
  std::vector<ThreadInfo> threads_;
  std::vector<Seen> seen_;
  std::unordered_map<std::uint64_t, std::uint32_t> tracks_;
  std::uint64_t size_ = 0;
  std::uint64_t weight_ = 0;
  std::uint64_t name_bytes_ = 0;
  std::uint64_t reordered_ = 0;
  std::int64_t end_ns_ = 0;
};

} // namespace ergon::traces

#pragma once

#include <ergon/sensors/samples/harvest.hpp>
#include <ergon/sensors/sched/kernel_symbols.hpp>

#include <set>

namespace ergon {

/// Turns a monitor's harvests, one after the other, into batches with names. It reads symbol
/// tables and may ask servers, so a call can take long.
class Namer {
public:
  explicit Namer(DebugSearch search) : search_{std::move(search)} {}

  void name(Harvest& harvest);

private:
  struct Path {
    StackId id = 0;
    SymbolId symbol = 0;
    bool incomplete = false;
    bool merged = false; ///< Its innermost frame is left out.
    std::uint64_t samples = 0;
  };

  void count_frames(Harvest& harvest);
  void name_stand_ins(Harvest& harvest);
  Path& path_of(StackId node, Harvest& harvest);
  Path extend(Path path, const Place& place, Harvest& harvest);
  SymbolId id_of(Symbol symbol, CallBatch& batch);
  SymbolId add(Symbol symbol, CallBatch& batch);
  SymbolId symbol_of(UnknownCode code, std::uint64_t address, Harvest& harvest);
  SymbolId symbol_of(KernelCode code, std::uint64_t address, Harvest& harvest);
  SymbolId symbol_of(const std::shared_ptr<CodeFile>& file, std::uint64_t address,
                     Harvest& harvest);
  SymbolId symbol_of(const std::shared_ptr<JitCode>& code, std::uint64_t address, Harvest& harvest);

  DebugSearch search_;
  std::optional<KernelSymbols> kernel_;
  std::unordered_map<std::uint64_t, SymbolId> kernel_names_;
  std::unordered_map<std::string, SymbolId> symbols_;
  std::vector<bool> named_{false};
  std::unordered_map<std::uint64_t, StackId> stacks_; ///< By caller and symbol.
  SymbolId hidden_kernel_ = 0;

  // Some runtimes name their code only as they exit. Until then each address has its own symbol.
  std::map<std::shared_ptr<JitCode>, std::unordered_map<std::uint64_t, SymbolId>> stand_ins_;
  std::unordered_map<SymbolId, std::uint64_t> stand_in_frames_;
  std::size_t stand_ins_made_ = 0;

  // For the harvest in hand.
  std::vector<Path> paths_;
  std::set<const JitCode*> refreshed_;
};

} // namespace ergon

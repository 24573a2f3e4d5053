#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/probe/call_filter.hpp>
#include <ergon/sensors/symbols/elf_symbols.hpp>

#include <unordered_map>

namespace ergon {

/// Turns the probe's names into symbols, and answers its questions about them.
class ProbeNames {
public:
  ProbeNames(probe::Arena& arena, const CallSettings& settings);

  void answer_questions(Diagnostics& diagnostics);

  /// By name: its symbol, or 0 until `add` has been called for it.
  [[nodiscard]] const SymbolId* symbols() const { return ids_.get(); }

  SymbolId add(std::uint32_t name, Diagnostics& diagnostics);

  [[nodiscard]] std::vector<Symbol> take_new() { return std::exchange(new_, {}); }
  [[nodiscard]] const CallFilter& filter() const { return filter_; }

private:
  struct File {
    std::string path;
    std::shared_ptr<ElfFile> elf;
    std::optional<ElfSymbols> symbols;
  };

  [[nodiscard]] probe::NameKey key_of(std::uint32_t name) const;
  [[nodiscard]] std::string text_of(probe::NameKey key) const;
  File& file(std::uint32_t name, Diagnostics& diagnostics);
  Symbol symbol_of(std::uint32_t name, Diagnostics& diagnostics);

  probe::Arena& arena_;
  CallFilter filter_;
  FileRoot root_;
  std::unordered_map<std::uint32_t, File> files_;
  std::unique_ptr<SymbolId[], void (*)(void*)> ids_;
  std::vector<Symbol> new_;
  SymbolId count_ = 0;
};

} // namespace ergon

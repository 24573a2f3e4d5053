#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/bus/error.hpp>

namespace ergon {

/// The symbols and stacks of a monitor or a recording, by their ids.
class CallNames {
public:
  void add(Symbol symbol) { symbols_.push_back(std::move(symbol)); }

  /// Throws an Error unless its symbol and its caller are there already.
  void add(Stack stack) {
    if (stack.caller > stacks_.size() || stack.symbol == 0 || stack.symbol > symbols_.size())
      throw Error{"a stack refers to a caller or a symbol that was never given"};
    stacks_.push_back(stack);
  }

  /// Takes what a batch adds and renames.
  void add(const CallBatch& batch) {
    symbols_.insert(symbols_.end(), batch.symbols.begin(), batch.symbols.end());
    for (const auto& [id, symbol] : batch.renamed)
      symbols_.at(id - 1) = symbol;
    for (const auto& stack : batch.stacks)
      add(stack);
  }

  /// Ids go from 1 to these.
  [[nodiscard]] std::size_t symbol_count() const { return symbols_.size(); }
  [[nodiscard]] std::size_t stack_count() const { return stacks_.size(); }

  [[nodiscard]] const Symbol& symbol(SymbolId id) const { return symbols_.at(id - 1); }
  [[nodiscard]] const Stack& stack(StackId id) const { return stacks_.at(id - 1); }

private:
  std::vector<Symbol> symbols_;
  std::vector<Stack> stacks_;
};

} // namespace ergon

#pragma once

#include <ergon/formulas/calls/call_names.hpp>

#include <functional>

namespace ergon::exports {

/// Returns a row's name, but of a command line only the program, since its arguments may be secret.
[[nodiscard]] std::string public_name(const Row& row);

/// Returns a function's name as a frame of a folded stack, in which it cannot end the frame or the
/// line, or start a comment.
[[nodiscard]] std::string folded_frame(std::string_view name);

/// The symbols' names as one format spells them, each worked out when it is first needed.
class Spellings {
public:
  using Spell = std::function<std::string(std::string_view)>;

  Spellings(const CallNames& names, Spell spell)
      : names_{names}, spell_{std::move(spell)}, spelt_(names.symbol_count() + 1) {}

  [[nodiscard]] std::string_view operator[](SymbolId symbol) {
    auto& spelt = spelt_[symbol];
    if (spelt.empty()) [[unlikely]]
      spelt = spell_(names_.symbol(symbol).name);
    return spelt;
  }

private:
  const CallNames& names_;
  Spell spell_;
  std::vector<std::string> spelt_;
};

} // namespace ergon::exports

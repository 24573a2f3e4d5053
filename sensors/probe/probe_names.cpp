#include <ergon/sensors/probe/probe_names.hpp>

#include <ergon/bus/text.hpp>

#include <bit>
#include <fmt/format.h>

namespace ergon {

using probe::NameKind;

// calloc leaves the pages that no name falls in untouched.
ProbeNames::ProbeNames(probe::Arena& arena, const CallSettings& settings)
    : arena_{arena}, filter_{settings},
      ids_{static_cast<SymbolId*>(std::calloc(probe::most_names, sizeof(SymbolId))), std::free} {
  if (!ids_)
    throw std::bad_alloc{};
}

probe::NameKey ProbeNames::key_of(std::uint32_t name) const {
  return std::bit_cast<probe::NameKey>(arena_.names[name % probe::most_names].key.load());
}

std::string ProbeNames::text_of(probe::NameKey key) const {
  const auto most =
      key.kind == NameKind::scope ? probe::most_scope_bytes : PATH_MAX + sizeof(probe::FileMark);
  std::string text;
  for (std::size_t at = key.low; at < arena_.text.size() && text.size() < most; ++at) {
    const char byte = std::atomic_ref{arena_.text[at]}.load(std::memory_order_relaxed);
    if (byte == 0)
      break;
    text += byte;
  }
  return text;
}

ProbeNames::File& ProbeNames::file(std::uint32_t name, Diagnostics& diagnostics) {
  const auto [entry, is_new] = files_.try_emplace(name);
  auto& found = entry->second;
  const auto key = key_of(name);
  if (!is_new || key.kind != NameKind::file)
    return found;
  const auto text = text_of(key);
  found.path = text.substr(std::min(text.size(), sizeof(probe::FileMark)));
  auto opened = root_.open(found.path);
  struct stat status{};
  const bool exists = ::fstat(opened.number(), &status) == 0;
  if (const auto mark = probe::mark_of(status);
      exists && text.starts_with(std::string_view{mark.data(), mark.size()}))
    found.elf = ElfFile::open(std::move(opened));
  if (!found.elf)
    diagnostics.notice(fmt::format("the functions of {} have no names, since Ergon cannot read "
                                   "that file as the program saw it",
                                   printable(found.path)));
  return found;
}

Symbol ProbeNames::symbol_of(std::uint32_t name, Diagnostics& diagnostics) {
  if (name == probe::waiting_name)
    return {"[waiting for ergon]", "", Symbol::Origin::scope};
  const auto key = key_of(name);
  if (key.kind == NameKind::scope) {
    const auto text = text_of(key);
    return {text.empty() ? "[unnamed scope]" : text, "", Symbol::Origin::scope};
  }
  if (key.kind != NameKind::function) {
    diagnostics.notice("the program has more functions and scopes than the probe can tell apart; "
                       "the rest are all called [unknown]");
    return {"[unknown]", "", Symbol::Origin::user, false};
  }
  auto& home = file(static_cast<std::uint32_t>(key.high), diagnostics);
  const auto address = home.elf ? home.elf->address_of(key.low) : std::nullopt;
  if (!home.symbols)
    home.symbols.emplace(home.elf, home.path, root_, DebugSearch{});
  return home.symbols->symbol_at(address.value_or(std::uint64_t{key.low}));
}

SymbolId ProbeNames::add(std::uint32_t name, Diagnostics& diagnostics) {
  new_.push_back(symbol_of(name, diagnostics));
  return ids_[name] = ++count_;
}

void ProbeNames::answer_questions(Diagnostics& diagnostics) {
  for (auto& question : arena_.questions) {
    const auto name = question == 0 ? 0 : question.exchange(0) % probe::most_names;
    if (name == 0)
      continue;
    auto verdict = probe::Verdict::keep;
    if (key_of(name).kind == NameKind::file)
      file(name, diagnostics);
    else
      verdict = filter_.judge(symbol_of(name, diagnostics).name);
    arena_.names[name].verdict = static_cast<std::uint32_t>(verdict);
    probe::wake_all(arena_.names[name].verdict);
  }
}

} // namespace ergon

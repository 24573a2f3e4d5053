#include <ergon/sensors/samples/namer.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <fstream>

namespace ergon {

namespace {

constexpr std::size_t most_sampled_paths = 8 << 20;

} // namespace

SymbolId Namer::add(Symbol symbol, CallBatch& batch) {
  named_.push_back(symbol.named);
  batch.symbols.push_back(std::move(symbol));
  return static_cast<SymbolId>(named_.size() - 1);
}

SymbolId Namer::id_of(Symbol symbol, CallBatch& batch) {
  auto& id = symbols_[symbol.name + '\0' + symbol.module];
  if (id == 0)
    id = add(std::move(symbol), batch);
  return id;
}

SymbolId Namer::symbol_of(UnknownCode /*code*/, std::uint64_t /*address*/, Harvest& harvest) {
  return id_of({"[unknown]", "", Symbol::Origin::user, false}, harvest.batch);
}

SymbolId Namer::symbol_of(KernelCode /*code*/, std::uint64_t address, Harvest& harvest) {
  auto& id = kernel_names_[address];
  if (id != 0)
    return id;
  if (!kernel_) {
    std::ifstream kallsyms{"/proc/kallsyms"};
    kernel_.emplace(kallsyms);
  }
  const auto name = kernel_->name_at(address);
  id = id_of({std::string{name.empty() ? "[kernel]" : name}, "[kernel]", Symbol::Origin::kernel,
              !name.empty()},
             harvest.batch);
  hidden_kernel_ = name.empty() ? id : hidden_kernel_;
  return id;
}

SymbolId Namer::symbol_of(const std::shared_ptr<CodeFile>& file, std::uint64_t address,
                          Harvest& harvest) {
  auto& id = file->names[address];
  if (id != 0)
    return id;
  if (!file->symbols)
    file->symbols.emplace(file->reopen(), file->path, *file->root, search_);
  if (file->symbols->file())
    return id = id_of(file->symbols->symbol_at(address), harvest.batch);
  harvest.remarks.notice(
      fmt::format("the functions of {} have no names, because it was deleted or replaced, or may "
                  "not be read",
                  printable(file->path)));
  const auto name = std::filesystem::path{file->path}.filename().string();
  return id = id_of({"[" + name + "]", file->path, Symbol::Origin::user, false}, harvest.batch);
}

SymbolId Namer::symbol_of(const std::shared_ptr<JitCode>& code, std::uint64_t address,
                          Harvest& harvest) {
  if (refreshed_.insert(code.get()).second)
    code->refresh();
  const auto name = code->names.name_at(address);
  return id_of(
      {std::string{name.empty() ? "[jit]" : name}, "[jit]", Symbol::Origin::jit, !name.empty()},
      harvest.batch);
}

Namer::Path Namer::extend(Path path, const Place& place, Harvest& harvest) {
  const auto symbol = std::visit(
      [&](const auto& code) { return symbol_of(code, place.address, harvest); }, place.code);
  if (symbol == hidden_kernel_ && symbol == path.symbol)
    return path;
  const auto key = std::uint64_t{path.id} << 32 | symbol;
  if (stacks_.size() >= most_sampled_paths && path.id != 0 && !stacks_.contains(key)) {
    harvest.remarks.count(Anomaly::call_paths_folded, 1);
    return path;
  }
  const auto [entry, added] = stacks_.try_emplace(key, static_cast<StackId>(stacks_.size() + 1));
  if (added)
    harvest.batch.stacks.push_back({path.id, symbol});
  const bool unknown = std::holds_alternative<UnknownCode>(place.code);
  return {entry->second, symbol, path.unnamed + (named_[symbol] ? 0 : 1),
          path.incomplete || unknown};
}

/// Only the paths of samples that were kept are named, so no file of an outsider is read.
const Namer::Path& Namer::path_of(StackId node, Harvest& harvest) {
  const auto& nodes = harvest.places.nodes();
  std::vector<StackId> missing;
  for (auto at = node; at != 0 && paths_[at].id == 0; at = nodes[at - 1].caller)
    missing.push_back(at);
  for (auto at = missing.rbegin(); at != missing.rend(); ++at)
    paths_[*at] = extend(paths_[nodes[*at - 1].caller], nodes[*at - 1].place, harvest);
  return paths_[node];
}

void Namer::name(Harvest& harvest) {
  paths_.assign(harvest.places.nodes().size() + 1, {});
  refreshed_.clear();
  std::uint64_t unnamed = 0;
  std::uint64_t incomplete = 0;
  for (auto& sample : harvest.batch.samples) {
    const auto& path = path_of(sample.stack, harvest);
    sample.stack = path.id;
    unnamed += path.unnamed;
    incomplete += path.incomplete ? 1 : 0;
  }
  harvest.remarks.count(Anomaly::frames_unnamed, unnamed);
  harvest.remarks.count(Anomaly::stacks_incomplete, incomplete);
  harvest.places = {};
}

} // namespace ergon

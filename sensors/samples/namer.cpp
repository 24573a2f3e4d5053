#include <ergon/sensors/samples/namer.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <fstream>
#include <ranges>

namespace ergon {

namespace {

constexpr std::size_t most_sampled_paths = 8 << 20;
constexpr std::size_t most_stand_ins = 1 << 18;

Symbol generated_symbol(std::string_view name) {
  return {std::string{name.empty() ? "[jit]" : name}, "[jit]", Symbol::Origin::jit, !name.empty()};
}

void count_nameless(std::uint64_t frames, Harvest& harvest) {
  harvest.remarks.count(Anomaly::frames_unnamed, frames);
  harvest.remarks.notice("some generated code has no names; have its runtime write a perf map or a "
                         "jitdump, as with `node --perf-basic-prof`");
}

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
  if (!file->symbols) {
    auto search = search_;
    // Each further file would wait as long for the same failure.
    search.on_failure = [&](int cause) {
      search_.debuginfod = false;
      harvest.remarks.notice(with_errno("debuginfod is asked no more", cause));
    };
    file->symbols.emplace(file->reopen(), file->path, *file->root, search);
  }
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
  if (const auto name = code->names.name_at(address); !name.empty())
    return id_of(generated_symbol(name), harvest.batch);
  auto& waiting = stand_ins_[code];
  if (const auto found = waiting.find(address); found != waiting.end())
    return found->second;
  if (stand_ins_made_ == most_stand_ins)
    return id_of(generated_symbol(""), harvest.batch);
  ++stand_ins_made_;
  const auto id = waiting[address] = add(generated_symbol(""), harvest.batch);
  stand_in_frames_[id] = 0;
  return id;
}

void Namer::name_stand_ins(Harvest& harvest) {
  for (auto entry = stand_ins_.begin(); entry != stand_ins_.end();) {
    auto& code = *entry->first;
    const bool last_chance = code.ended || harvest.last;
    code.refresh();
    // Looking them all up at every tick would be wasted on a runtime that names nothing.
    if (code.names.take_changed() || last_chance)
      std::erase_if(entry->second, [&](const auto& stand_in) {
        const auto& [address, id] = stand_in;
        const auto name = code.names.name_at(address);
        if (name.empty() && !last_chance)
          return false;
        const auto frames = stand_in_frames_.extract(id).mapped();
        if (name.empty())
          count_nameless(frames, harvest);
        else
          harvest.batch.renamed.emplace_back(id, generated_symbol(name));
        return true;
      });
    entry = entry->second.empty() ? stand_ins_.erase(entry) : std::next(entry);
  }
}

Namer::Path Namer::extend(Path path, const Place& place, Harvest& harvest) {
  const auto symbol = std::visit(
      [&](const auto& code) { return symbol_of(code, place.address, harvest); }, place.code);
  if (symbol == hidden_kernel_ && symbol == path.symbol)
    return {path.id, path.symbol, path.incomplete, true};
  const auto key = std::uint64_t{path.id} << 32 | symbol;
  if (stacks_.size() >= most_sampled_paths && path.id != 0 && !stacks_.contains(key)) {
    harvest.remarks.count(Anomaly::call_paths_folded, 1);
    return {path.id, path.symbol, path.incomplete, true};
  }
  const auto [entry, added] = stacks_.try_emplace(key, static_cast<StackId>(stacks_.size() + 1));
  if (added)
    harvest.batch.stacks.push_back({path.id, symbol});
  const bool unknown = std::holds_alternative<UnknownCode>(place.code);
  return {entry->second, symbol, path.incomplete || unknown};
}

/// Only the paths of samples that were kept are named, so no file of an outsider is read.
Namer::Path& Namer::path_of(StackId node, Harvest& harvest) {
  const auto& nodes = harvest.places.nodes();
  std::vector<StackId> missing;
  for (auto at = node; at != 0 && paths_[at].id == 0; at = nodes[at - 1].caller)
    missing.push_back(at);
  for (const auto at : std::views::reverse(missing))
    paths_[at] = extend(paths_[nodes[at - 1].caller], nodes[at - 1].place, harvest);
  return paths_[node];
}

void Namer::count_frames(Harvest& harvest) {
  std::uint64_t unnamed = 0;
  for (auto node = paths_.size() - 1; node > 0; --node) {
    const auto& path = paths_[node];
    paths_[harvest.places.nodes()[node - 1].caller].samples += path.samples;
    if (path.merged || named_[path.symbol])
      continue;
    const auto stand_in = stand_in_frames_.find(path.symbol);
    (stand_in != stand_in_frames_.end() ? stand_in->second : unnamed) += path.samples;
  }
  harvest.remarks.count(Anomaly::frames_unnamed, unnamed);
}

void Namer::name(Harvest& harvest) {
  paths_.assign(harvest.places.nodes().size() + 1, {});
  refreshed_.clear();
  std::uint64_t incomplete = 0;
  for (auto& sample : harvest.batch.samples) {
    auto& path = path_of(sample.stack, harvest);
    sample.stack = path.id;
    ++path.samples;
    incomplete += path.incomplete ? 1 : 0;
  }
  harvest.remarks.count(Anomaly::stacks_incomplete, incomplete);
  count_frames(harvest);
  name_stand_ins(harvest);
  harvest.places = {};
}

} // namespace ergon

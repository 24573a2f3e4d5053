#include <ergon/formulas/calls/call_ledger.hpp>

#include <algorithm>

namespace ergon {

namespace {

/// The paths that every ledger starts with, each with the function of the same number.
enum FixedPath : std::uint32_t { root_path, unexplained_path, probe_path, unknown_path };

/// Marks a path that stands in for one past the limit.
constexpr std::uint32_t folded_bit = 1U << 31;

} // namespace

CallLedger::CallLedger(const CallNames& names, bool sampled, std::size_t path_limit)
    : names_{names}, path_limit_{path_limit}, basis_{.sampled = sampled},
      functions_{{},
                 {std::string{unexplained_name}, "", Symbol::Origin::scope},
                 {std::string{probe_name}, "", Symbol::Origin::scope},
                 {"[unknown]", "", Symbol::Origin::user, false}},
      paths_{
          {}, {root_path, unexplained_path}, {root_path, probe_path}, {root_path, unknown_path}} {
  functions_by_name_[{functions_[unknown_path].name, ""}] = unknown_path;
  index_.add(root_path, unknown_path, unknown_path);
}

std::uint32_t CallLedger::function_of(SymbolId symbol) {
  if (symbol >= functions_by_symbol_.size())
    functions_by_symbol_.resize(names_.symbol_count() + 1);
  auto& function = functions_by_symbol_.at(symbol);
  if (function == 0) {
    const auto& named = names_.symbol(symbol);
    function =
        functions_by_name_
            .try_emplace({named.name, named.module}, static_cast<std::uint32_t>(functions_.size()))
            .first->second;
    if (function == functions_.size())
      functions_.push_back(named);
  }
  return function;
}

std::uint32_t CallLedger::path_of(std::uint32_t caller, SymbolId symbol) {
  if ((caller & folded_bit) != 0)
    return caller;
  const auto function = function_of(symbol);
  if (const auto path = index_.find(caller, function); path != 0)
    return path;
  if (paths_.size() >= path_limit_)
    return (caller == root_path ? unknown_path : caller) | folded_bit;
  const auto path = static_cast<std::uint32_t>(paths_.size());
  index_.add(caller, function, path);
  paths_.push_back({caller, function});
  return path;
}

std::uint32_t CallLedger::path_of(StackId stack) {
  if (stack == 0)
    return unknown_path;
  paths_by_stack_.resize(names_.stack_count() + 1);
  std::vector<StackId> unseen;
  for (auto outer = stack; outer != 0 && paths_by_stack_.at(outer) == 0;
       outer = names_.stack(outer).caller)
    unseen.push_back(outer);
  for (; !unseen.empty(); unseen.pop_back()) {
    const auto& [caller, symbol] = names_.stack(unseen.back());
    paths_by_stack_[unseen.back()] = path_of(paths_by_stack_[caller], symbol);
  }
  return paths_by_stack_[stack];
}

void CallLedger::charge(std::uint32_t path, Account account, std::int64_t cpu_ns) {
  if (cpu_ns <= 0)
    return;
  auto& latest = paths_[path].latest_charge;
  if (latest >= charges_.size() || charges_[latest].path != path ||
      charges_[latest].account != account) {
    latest = charges_.size();
    charges_.push_back({path, account, 0});
  }
  charges_[latest].cpu_ns += static_cast<double>(cpu_ns);
}

void CallLedger::add(const CallSlice& slice, Account account, bool wanted) {
  const auto& nodes = slice.nodes;
  double cpu_ns = 0;
  for (const auto& node : std::span{nodes}.subspan(1))
    cpu_ns += static_cast<double>(node.cpu_ns);
  energy_.used(account, cpu_ns);
  if (!wanted || nodes.size() == 1)
    return;
  (slice.has_cpu ? basis_.has_cpu : lacks_cpu_) = true;

  probe_by_node_.assign(nodes.size(), 0);
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    probe_by_node_[i] += static_cast<double>(nodes[i].calls) * slice.probe.inside_ns;
    probe_by_node_[nodes[i].caller] += static_cast<double>(nodes[i].calls) * slice.probe.outside_ns;
  }
  paths_by_node_.assign(nodes.size(), root_path);
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    const auto& node = nodes[i];
    paths_by_node_[i] = path_of(paths_by_node_[node.caller], node.symbol);
    const auto path = paths_by_node_[i] & ~folded_bit;
    const std::int64_t probe_ns = std::llround(probe_by_node_[i]);
    const CallCost cost{.calls = path == paths_by_node_[i] ? node.calls : 0,
                        .ns = node.ns - std::min(node.ns, probe_ns),
                        .cpu_ns = node.cpu_ns - std::min(node.cpu_ns, probe_ns)};
    paths_[path].self += cost;
    basis_.folded += node.calls - cost.calls;
    basis_.probe_ns += node.ns - cost.ns;
    charge(path, account, cost.cpu_ns);
    charge(probe_path, account, node.cpu_ns - cost.cpu_ns);
  }
}

void CallLedger::add(const Sample& sample, Account account, bool wanted) {
  energy_.used(account, static_cast<double>(sample.weight_ns));
  if (!wanted)
    return;
  (sample.weight_ns > 0 ? basis_.has_cpu : lacks_cpu_) = true;
  const auto count = static_cast<std::int64_t>(sample.count);
  const auto marked = path_of(sample.stack);
  const auto path = marked & ~folded_bit;
  basis_.folded += path == marked ? 0 : count;
  paths_[path].self += {.samples = count, .ns = sample.weight_ns, .cpu_ns = sample.weight_ns};
  charge(path, account, sample.weight_ns);
}

void CallLedger::settle(const Frame& frame, double wanted_part) {
  const auto prices = energy_.settle(frame, basis_.sampled);
  for (const auto& [path, account, cpu_ns] : charges_)
    paths_[path].self.joules += cpu_ns * prices.joules_per_ns[account];
  paths_[unexplained_path].self.joules += prices.unexplained_joules * wanted_part;
  if (prices.joules.known()) {
    basis_.has_joules = true;
    basis_.marks |= prices.joules.marks;
  } else {
    lacks_joules_ = lacks_joules_ || !charges_.empty();
  }
  charges_.clear();
}

CallTree CallLedger::tree(CallClock clock) const {
  CallTree tree{basis_, functions_, {}};
  auto& basis = tree.basis;
  basis.has_cpu = (basis.has_cpu || basis.sampled) && !lacks_cpu_;
  basis.has_time = basis.has_cpu || !basis.sampled;
  basis.has_joules = basis.has_joules && basis.has_cpu;
  basis.clock = basis.sampled || (basis.has_cpu && clock == CallClock::cpu) ? CallClock::cpu
                                                                            : CallClock::wall;
  // A function's part of a meter's reading is a share, whatever its target's was.
  if (Figure{0, basis.marks}.has(Mark::measured))
    basis.marks |= Mark::attributed;
  if (lacks_joules_)
    basis.marks |= Mark::partial;
  tree.nodes.reserve(paths_.size());
  for (const auto& path : paths_) {
    auto self = path.self;
    self.cpu_ns = basis.has_cpu ? self.cpu_ns : 0;
    self.ns = basis.clock == CallClock::cpu ? self.cpu_ns : self.ns;
    self.joules = basis.has_joules ? self.joules : 0;
    tree.nodes.push_back({path.caller, path.function, 0, self});
  }
  arrange(tree);
  return tree;
}

} // namespace ergon

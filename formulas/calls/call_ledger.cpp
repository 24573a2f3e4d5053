#include <ergon/formulas/calls/call_ledger.hpp>

#include <algorithm>
#include <unordered_map>

namespace ergon {

namespace {

/// The paths that every ledger starts with, each with the function of the same number.
enum FixedPath : std::uint32_t { root_path, unexplained_path, probe_path, unknown_path };

/// Marks a path that stands in for one past the limit.
constexpr std::uint32_t folded_bit = 1U << 31;

/// Numbers a tree's functions, giving symbols of the same name and module the same number.
class FunctionList {
public:
  FunctionList(const CallNames& names, std::vector<Symbol>& functions)
      : names_{names}, functions_{functions}, by_symbol_(names.symbol_count() + 1) {
    functions = {{},
                 {std::string{unexplained_name}, "", Symbol::Origin::scope},
                 {std::string{probe_name}, "", Symbol::Origin::scope},
                 {"[unknown]", "", Symbol::Origin::user, false}};
    by_name_[key_of(functions[unknown_path])] = unknown_path;
  }

  std::uint32_t number_of(SymbolId symbol) {
    auto& function = by_symbol_[symbol];
    if (function == 0) {
      const auto& named = names_.symbol(symbol);
      function = by_name_.try_emplace(key_of(named), static_cast<std::uint32_t>(functions_.size()))
                     .first->second;
      if (function == functions_.size())
        functions_.push_back(named);
      else
        has_twins_ = true;
    }
    return function;
  }

  /// Whether some symbol has got the number of another.
  [[nodiscard]] bool has_twins() const { return has_twins_; }

private:
  static std::string key_of(const Symbol& symbol) { return symbol.name + '\0' + symbol.module; }

  const CallNames& names_;
  std::vector<Symbol>& functions_;
  std::vector<std::uint32_t> by_symbol_;
  std::unordered_map<std::string, std::uint32_t> by_name_;
  bool has_twins_ = false;
};

/// Makes one node of those with the same function and the same caller.
void join_twins(std::vector<CallNode>& nodes) {
  PathIndex index;
  std::vector<std::uint32_t> places(nodes.size());
  std::uint32_t kept = 1;
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    auto node = nodes[i];
    node.caller = places[node.caller];
    places[i] = index.find(node.caller, node.function);
    if (places[i] != 0) {
      nodes[places[i]].self += node.self;
      continue;
    }
    index.add(node.caller, node.function, places[i] = kept);
    nodes[kept++] = node;
  }
  nodes.resize(kept);
}

} // namespace

CallLedger::CallLedger(const CallNames& names, bool sampled, std::size_t path_limit)
    : names_{names}, path_limit_{path_limit}, basis_{.sampled = sampled}, paths_(unknown_path + 1) {
}

void CallLedger::clear() {
  basis_ = {.sampled = basis_.sampled};
  sum_ = {};
  lacks_cpu_ = lacks_joules_ = false;
  paths_.assign(unknown_path + 1, {});
  index_.clear();
  paths_by_stack_.clear();
}

std::uint32_t CallLedger::path_of(std::uint32_t caller, SymbolId symbol) {
  if ((caller & folded_bit) != 0)
    return caller;
  if (const auto path = index_.find(caller, symbol); path != 0)
    return path;
  if (symbol > names_.symbol_count())
    throw Error{"a call refers to a symbol that was never given"};
  if (paths_.size() >= path_limit_)
    return (caller == root_path ? unknown_path : caller) | folded_bit;
  const auto path = static_cast<std::uint32_t>(paths_.size());
  index_.add(caller, symbol, path);
  paths_.push_back({caller, symbol});
  return path;
}

std::uint32_t CallLedger::path_of(StackId stack) {
  if (stack == 0)
    return unknown_path;
  if (stack > names_.stack_count())
    throw Error{"a sample refers to a stack that was never given"};
  paths_by_stack_.resize(names_.stack_count() + 1);
  std::vector<StackId> unseen;
  for (auto outer = stack; outer != 0 && paths_by_stack_[outer] == 0;
       outer = names_.stack(outer).caller)
    unseen.push_back(outer);
  for (; !unseen.empty(); unseen.pop_back()) {
    const auto& [caller, symbol] = names_.stack(unseen.back());
    paths_by_stack_[unseen.back()] = path_of(paths_by_stack_[caller], symbol);
  }
  return paths_by_stack_[stack];
}

void CallLedger::spend(std::uint32_t path, const CallCost& cost) {
  for (const auto amount : {&CallCost::calls, &CallCost::samples, &CallCost::ns, &CallCost::cpu_ns})
    if (__builtin_add_overflow(sum_.*amount, cost.*amount, &(sum_.*amount)))
      throw Error{"the profile's times or counts add up to more than 2^63"};
  paths_[path].self += cost;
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
    spend(path, cost);
    basis_.folded += node.calls - cost.calls;
    basis_.probe_ns += node.ns - cost.ns;
    charge(path, account, cost.cpu_ns);
    charge(probe_path, account, node.cpu_ns - cost.cpu_ns);
  }
}

void CallLedger::add(const Sample& sample, Account account, bool wanted) {
  basis_.sampled = true;
  energy_.used(account, static_cast<double>(sample.weight_ns));
  if (!wanted)
    return;
  (sample.weight_ns > 0 ? basis_.has_cpu : lacks_cpu_) = true;
  const auto count = static_cast<std::int64_t>(sample.count);
  const auto marked = path_of(sample.stack);
  const auto path = marked & ~folded_bit;
  spend(path, {.samples = count, .ns = sample.weight_ns, .cpu_ns = sample.weight_ns});
  basis_.folded += path == marked ? 0 : count;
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

CallBasis CallLedger::basis_on(CallClock clock) const {
  auto basis = basis_;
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
  return basis;
}

CallTree CallLedger::tree(CallClock clock) const {
  CallTree tree{basis_on(clock), {}, {}};
  const auto& basis = tree.basis;
  FunctionList functions{names_, tree.functions};
  tree.nodes.reserve(paths_.size());
  for (const auto& path : paths_) {
    auto self = path.self;
    self.cpu_ns = basis.has_cpu ? self.cpu_ns : 0;
    self.ns = basis.clock == CallClock::cpu ? self.cpu_ns : self.ns;
    self.joules = basis.has_joules ? self.joules : 0;
    const auto function = path.symbol == 0 ? static_cast<std::uint32_t>(tree.nodes.size())
                                           : functions.number_of(path.symbol);
    tree.nodes.push_back({path.caller, function, 0, self});
  }
  if (functions.has_twins())
    join_twins(tree.nodes);
  arrange(tree);
  return tree;
}

} // namespace ergon

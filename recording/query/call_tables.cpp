#include <ergon/recording/query/call_tables.hpp>

#include <ergon/formulas/calls/cost_fields.hpp>
#include <ergon/recording/calls/call_profile.hpp>
#include <ergon/recording/calls/call_search.hpp>
#include <ergon/recording/query/virtual_table.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

using Asked = std::vector<VirtualTable::Bounds>;
using TableColumns = std::vector<VirtualTable::Column>;

constexpr auto narrows = VirtualTable::Use::narrows;
constexpr auto argument = VirtualTable::Use::argument;

template <class Number>
std::optional<Number> exact_number(const VirtualTable::Bounds& bounds) {
  const auto number = bounds.exact();
  return number ? std::optional{static_cast<Number>(
                      std::clamp<std::int64_t>(*number, std::numeric_limits<Number>::min(),
                                               std::numeric_limits<Number>::max()))}
                : std::nullopt;
}

TimeRange range_between(const VirtualTable::Bounds& from, const VirtualTable::Bounds& to) {
  return {std::clamp(from.least.value_or(-latest_ns), -latest_ns, latest_ns),
          std::clamp(to.most.value_or(latest_ns), -latest_ns, latest_ns)};
}

RowSource::Value module_of(const Symbol& symbol) {
  return symbol.module.empty() ? RowSource::Value{} : std::string_view{symbol.module};
}

/// Steps through what a search gives in spans.
template <class Search, class Item>
class SearchRows : public RowSource {
public:
  template <class... Arguments>
  explicit SearchRows(const CallStore& store, Arguments... arguments)
      : names_{store.names()}, search_{store, std::move(arguments)...} {}

  bool next() override {
    items_ = items_.size() > 1 ? items_.subspan(1) : search_.next();
    return !items_.empty();
  }

protected:
  [[nodiscard]] const CallNames& names() const { return names_; }
  [[nodiscard]] const Item& item() const { return items_.front(); }

private:
  const CallNames& names_;
  Search search_;
  std::span<const Item> items_;
};

class CallRows : public SearchRows<CallSearch, Call> {
public:
  enum Column { ts, dur, pid, tid, depth, name, module, from_ns, to_ns, resolution_ns };

  static TableColumns columns() {
    return {{"ts", "INTEGER", narrows},
            {"dur", "INTEGER"},
            {"pid", "INTEGER", narrows},
            {"tid", "INTEGER", narrows},
            {"depth", "INTEGER", narrows},
            {"name", "TEXT"},
            {"module", "TEXT"},
            {"from_ns", "INTEGER", argument},
            {"to_ns", "INTEGER", argument},
            {"resolution_ns", "INTEGER", argument}};
  }

  CallRows(const CallStore& store, const Asked& asked, const std::stop_token& stop)
      : SearchRows{store, filter_for(asked, stop)} {}

  Value value(std::size_t column) override {
    const auto& call = item();
    switch (column) {
    case ts: return call.ts;
    case dur: return call.dur;
    case pid: return call.pid;
    case tid: return call.tid;
    case depth: return call.depth;
    case name: return names().symbol(call.symbol).name;
    default: return module_of(names().symbol(call.symbol));
    }
  }

private:
  static CallFilter filter_for(const Asked& asked, const std::stop_token& stop) {
    const auto starts = range_between(asked[ts], asked[ts]);
    CallFilter filter{range_between(asked[from_ns], asked[to_ns]),
                      {exact_number<int>(asked[pid]), exact_number<int>(asked[tid])},
                      exact_number<std::uint32_t>(asked[depth]),
                      asked[resolution_ns].exact().value_or(1),
                      starts.first_ns,
                      stop};
    // A resolution's points depend on the range's end.
    if (filter.resolution_ns <= 1)
      filter.range.last_ns = std::min(filter.range.last_ns, starts.last_ns);
    return filter;
  }
};

class SampleRows : public SearchRows<SampleSearch, Sample> {
public:
  enum Column { ts, pid, tid, count, weight_ns, name, module, stack_id, stack };

  static TableColumns columns() {
    return {{"ts", "INTEGER", narrows}, {"pid", "INTEGER", narrows}, {"tid", "INTEGER", narrows},
            {"count", "INTEGER"},       {"weight_ns", "INTEGER"},    {"name", "TEXT"},
            {"module", "TEXT"},         {"stack_id", "INTEGER"},     {"stack", "TEXT"}};
  }

  SampleRows(const CallStore& store, const Asked& asked)
      : SearchRows{store, range_between(asked[ts], asked[ts]),
                   ThreadChoice{exact_number<int>(asked[pid]), exact_number<int>(asked[tid])}} {}

  Value value(std::size_t column) override {
    const auto& sample = item();
    if (column >= name && sample.stack == 0)
      return {};
    switch (column) {
    case ts: return sample.ts;
    case pid: return sample.pid;
    case tid: return sample.tid;
    case count: return static_cast<std::int64_t>(sample.count);
    case weight_ns: return sample.weight_ns == 0 ? Value{} : sample.weight_ns;
    case name: return innermost(sample.stack).name;
    case module: return module_of(innermost(sample.stack));
    case stack_id: return sample.stack;
    default: return folded(sample.stack);
    }
  }

private:
  [[nodiscard]] const Symbol& innermost(StackId id) const {
    return names().symbol(names().stack(id).symbol);
  }

  std::string_view folded(StackId id) {
    text_.clear();
    for (; id != 0; id = names().stack(id).caller)
      text_.append(innermost(id).name.rbegin(), innermost(id).name.rend()) += ';';
    text_.pop_back();
    std::ranges::reverse(text_);
    return text_;
  }

  std::string text_;
};

/// The rows of a flat profile, or the nodes of a tree, which have three more columns before those.
class ProfileRows : public RowSource {
public:
  static constexpr std::size_t node_columns = 3;

  static TableColumns columns(bool nodes) {
    TableColumns all;
    if (nodes)
      all = {{"id", "INTEGER"}, {"parent", "INTEGER"}, {"depth", "INTEGER"}};
    for (const auto& field : cost_fields())
      all.push_back({field.name, ""});
    for (const auto* name : {"from_ns", "to_ns", "of_pid", "of_tid"})
      all.push_back({name, "INTEGER", argument});
    return all;
  }

  ProfileRows(const CallStore& store, const Asked& asked, const std::stop_token& stop, bool nodes)
      : nodes_{nodes} {
    const auto given = std::span{asked}.last<4>();
    tree_ = call_tree(store, {.range = range_between(given[0], given[1]),
                              .threads = {exact_number<int>(given[2]), exact_number<int>(given[3])},
                              .stop = stop});
    if (!nodes)
      rows_ = flat_profile(tree_);
  }

  bool next() override { return ++number_ < (nodes_ ? tree_.nodes.size() : rows_.size() + 1); }

  Value value(std::size_t column) override {
    if (!nodes_)
      return cost_fields()[column].of(tree_, rows_[number_ - 1]);
    const auto& node = tree_.nodes[number_];
    switch (column) {
    case 0: return static_cast<std::int64_t>(number_);
    case 1: return node.caller == 0 ? Value{} : node.caller;
    case 2: return node.depth;
    default:
      return cost_fields()[column - node_columns].of(tree_, {node.function, node.self, node.total});
    }
  }

private:
  bool nodes_;
  CallTree tree_;
  std::vector<FlatRow> rows_;
  std::size_t number_ = 0; ///< From 1.
};

} // namespace

CallTables::CallTables(const Reader& reader, const std::stop_token& stop) : reader_{reader} {
  const auto& database = reader.database();
  add_virtual_table(database, {"calls", CallRows::columns(), [this, stop](const Asked& asked) {
                                 return std::make_unique<CallRows>(store(), asked, stop);
                               }});
  add_virtual_table(database, {"samples", SampleRows::columns(), [this](const Asked& asked) {
                                 return std::make_unique<SampleRows>(store(), asked);
                               }});
  for (const bool nodes : {false, true})
    add_virtual_table(database, {nodes ? "call_tree" : "flat_profile", ProfileRows::columns(nodes),
                                 [this, stop, nodes](const Asked& asked) {
                                   return std::make_unique<ProfileRows>(store(), asked, stop,
                                                                        nodes);
                                 }});
}

} // namespace ergon::recording

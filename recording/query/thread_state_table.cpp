#include <ergon/recording/query/thread_state_table.hpp>

#include <ergon/recording/query/virtual_table.hpp>
#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/thread_names.hpp>

namespace ergon::recording {

namespace {

/// What all searches of the table share. Each part is read when a query first needs it.
class StateStore {
public:
  explicit StateStore(const Reader& reader) : reader_{reader} {}

  const Segments& segments() { return segments_ ? *segments_ : segments_.emplace(reader_); }
  ThreadNames& names() { return names_ ? *names_ : names_.emplace(reader_); }

private:
  const Reader& reader_;
  std::optional<Segments> segments_;
  std::optional<ThreadNames> names_;
};

class StateRows : public RowSource {
public:
  enum Column { ts, dur, tid, state, cpu, io_wait, blocked_function, waker_tid, utid };

  static std::vector<VirtualTable::Column> columns() {
    return {{"ts", "INTEGER", VirtualTable::Use::narrows},
            {"dur", "INTEGER"},
            {"tid", "INTEGER", VirtualTable::Use::narrows},
            {"state", "TEXT"},
            {"cpu", "INTEGER"},
            {"io_wait", "INTEGER"},
            {"blocked_function", "TEXT"},
            {"waker_tid", "INTEGER"},
            {"utid", "INTEGER"}};
  }

  StateRows(StateStore& store, const std::vector<VirtualTable::Bounds>& asked)
      : store_{store},
        search_{store.segments(),
                {{asked[ts].least.value_or(-latest_ns), asked[ts].most.value_or(latest_ns)},
                 asked[tid].exact()}} {}

  bool next() override {
    rows_ = rows_.size() > 1 ? rows_.subspan(1) : search_.next();
    return !rows_.empty();
  }

  Value value(std::size_t column) override {
    const auto& row = rows_.front();
    switch (static_cast<Column>(column)) {
    case ts: return row.ts;
    case dur: return row.dur;
    case tid: return row.tid;
    case state: return to_string(row.state);
    case cpu: return unless(-1, row.cpu);
    case io_wait:
      return row.io_wait == IoWait::unknown ? Value{} : row.io_wait == IoWait::yes ? 1 : 0;
    case blocked_function: return function_of(row);
    case waker_tid: return unless(unknown_tid, row.waker_tid);
    case utid: break;
    }
    auto& names = store_.names();
    return unless(0, names.thread(names.position_of(row.tid, row.ts)).utid);
  }

private:
  static Value unless(std::int64_t unknown, std::int64_t number) {
    return number == unknown ? Value{} : number;
  }

  Value function_of(const StateRow& row) {
    const auto name =
        row.blocked_function == 0 ? "" : store_.names().function(row.blocked_function);
    return name.empty() ? Value{} : name;
  }

  StateStore& store_;
  StateSearch search_;
  std::span<const StateRow> rows_; ///< The first is the current one.
};

} // namespace

void add_thread_state_table(const Reader& reader) {
  const auto open = [store = std::make_shared<StateStore>(reader)](const auto& asked) {
    return std::make_unique<StateRows>(*store, asked);
  };
  add_virtual_table(reader.database(), {"thread_state", StateRows::columns(), open});
}

} // namespace ergon::recording

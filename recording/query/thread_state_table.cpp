#include <ergon/recording/query/thread_state_table.hpp>

#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/thread_names.hpp>

#include <algorithm>
#include <sqlite3.h>

namespace ergon::recording {

namespace {

enum class StateColumn { ts, dur, tid, state, cpu, io_wait, blocked_function, waker_tid, utid };

constexpr auto state_columns =
    "CREATE TABLE x (ts INTEGER, dur INTEGER, tid INTEGER, state TEXT, cpu INTEGER, "
    "io_wait INTEGER, blocked_function TEXT, waker_tid INTEGER, utid INTEGER)";

struct StateTable : sqlite3_vtab {
  const Reader& reader;
  std::optional<Segments> segments;
  std::optional<ThreadNames> loaded_names;

  ThreadNames& names() { return loaded_names ? *loaded_names : loaded_names.emplace(reader); }
};

struct StateCursor : sqlite3_vtab_cursor {
  std::optional<StateSearch> search;
  std::span<const StateRow> rows; ///< The first is the current one.

  [[nodiscard]] StateTable& table() const { return *static_cast<StateTable*>(pVtab); }
};

/// Runs a callback's work on its cursor. No exception may pass through SQLite.
template <class Work>
int on_cursor(sqlite3_vtab_cursor* base, Work work) {
  try {
    work(*static_cast<StateCursor*>(base));
    return SQLITE_OK;
  } catch (const std::exception& error) {
    base->pVtab->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ABORT;
  }
}

/// The conditions that narrow a search, each as one letter of SQLite's plan.
enum Condition : char { at_least = '>', at_most = '<', exactly = '=', of_thread = 't' };

std::optional<Condition> condition_of(const sqlite3_index_info::sqlite3_index_constraint& given) {
  const auto column = static_cast<StateColumn>(given.iColumn);
  if (given.usable != 0 && column == StateColumn::tid && given.op == SQLITE_INDEX_CONSTRAINT_EQ)
    return of_thread;
  if (given.usable == 0 || column != StateColumn::ts)
    return std::nullopt;
  switch (given.op) {
  case SQLITE_INDEX_CONSTRAINT_GT:
  case SQLITE_INDEX_CONSTRAINT_GE: return at_least;
  case SQLITE_INDEX_CONSTRAINT_LT:
  case SQLITE_INDEX_CONSTRAINT_LE: return at_most;
  case SQLITE_INDEX_CONSTRAINT_EQ: return exactly;
  default: return std::nullopt;
  }
}

int plan_search(sqlite3_vtab* /*table*/, sqlite3_index_info* info) {
  std::string plan;
  info->estimatedCost = 1e9;
  for (int i = 0; i < info->nConstraint; ++i) {
    const auto condition = condition_of(info->aConstraint[i]);
    if (!condition)
      continue;
    plan += *condition;
    info->aConstraintUsage[i].argvIndex = static_cast<int>(plan.size());
    // A search for a thread still decodes every block, so a join must not make one per thread.
    info->estimatedCost /= *condition == of_thread ? 1.1 : 4;
  }
  info->estimatedRows = 1'000'000;
  info->idxStr = sqlite3_mprintf("%s", plan.c_str());
  info->needToFreeIdxStr = 1;
  return SQLITE_OK;
}

/// The filter may take more than the condition does, since SQLite checks every row again.
void narrow(StateSearch::Filter& filter, Condition condition, sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
    return;
  // Cutting off a fraction loses no whole number on either side of it.
  const std::int64_t number = sqlite3_value_int64(value);
  if (condition == of_thread)
    filter.tid = static_cast<int>(number);
  if (condition == at_least || condition == exactly)
    filter.starts.first_ns = std::max(filter.starts.first_ns, number);
  if (condition == at_most || condition == exactly)
    filter.starts.last_ns = std::min(filter.starts.last_ns, number);
}

int start_search(sqlite3_vtab_cursor* base, int /*plan_number*/, const char* plan, int count,
                 sqlite3_value** values) {
  return on_cursor(base, [&](StateCursor& cursor) {
    StateSearch::Filter filter;
    for (int i = 0; i < count; ++i)
      narrow(filter, static_cast<Condition>(plan[i]), values[i]);
    auto& table = cursor.table();
    if (!table.segments)
      table.segments.emplace(table.reader);
    cursor.rows = cursor.search.emplace(*table.segments, filter).next();
  });
}

int move_on(sqlite3_vtab_cursor* base) {
  return on_cursor(base, [](StateCursor& cursor) {
    cursor.rows = cursor.rows.size() > 1 ? cursor.rows.subspan(1) : cursor.search->next();
  });
}

void give_cell(sqlite3_context* cell, StateColumn column, const StateRow& row, StateTable& table) {
  const auto number = [cell](std::int64_t value, bool known = true) {
    if (known)
      sqlite3_result_int64(cell, value);
  };
  const auto text = [cell](std::string_view value) {
    if (!value.empty())
      sqlite3_result_text64(cell, value.data(), value.size(), SQLITE_STATIC, SQLITE_UTF8);
  };
  switch (column) {
  case StateColumn::ts: return number(row.ts);
  case StateColumn::dur: return number(row.dur);
  case StateColumn::tid: return number(row.tid);
  case StateColumn::state: return text(to_string(row.state));
  case StateColumn::cpu: return number(row.cpu, row.cpu >= 0);
  case StateColumn::io_wait:
    return number(row.io_wait == IoWait::yes ? 1 : 0, row.io_wait != IoWait::unknown);
  case StateColumn::blocked_function:
    return text(row.blocked_function == 0 ? "" : table.names().function(row.blocked_function));
  case StateColumn::waker_tid: return number(row.waker_tid, row.waker_tid != unknown_tid);
  case StateColumn::utid:
    const auto utid = table.names().thread(table.names().position_of(row.tid, row.ts)).utid;
    return number(utid, utid != 0);
  }
}

/// For an OR, SQLite runs one search for each side and drops the rows whose ids it has seen.
std::int64_t identity_of(const StateRow& row) {
  const std::array<std::int64_t, 6> parts{row.ts,  row.dur,       row.tid,
                                          row.cpu, row.waker_tid, static_cast<int>(row.state)};
  const std::string_view bytes{reinterpret_cast<const char*>(parts.data()), sizeof parts};
  return static_cast<std::int64_t>(std::hash<std::string_view>{}(bytes));
}

int connect_table(sqlite3* database, void* reader, int /*count*/, const char* const* /*words*/,
                  sqlite3_vtab** table, char** /*error*/) {
  const int status = sqlite3_declare_vtab(database, state_columns);
  if (status == SQLITE_OK)
    *table = new StateTable{{}, *static_cast<const Reader*>(reader)};
  return status;
}

constexpr sqlite3_module state_module{
    .xConnect = connect_table,
    .xBestIndex = plan_search,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<StateTable*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
          *cursor = new StateCursor{};
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete static_cast<StateCursor*>(cursor);
          return SQLITE_OK;
        },
    .xFilter = start_search,
    .xNext = move_on,
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return static_cast<int>(static_cast<StateCursor*>(cursor)->rows.empty());
        },
    .xColumn =
        [](sqlite3_vtab_cursor* base, sqlite3_context* cell, int column) {
          return on_cursor(base, [&](StateCursor& cursor) {
            give_cell(cell, static_cast<StateColumn>(column), cursor.rows.front(), cursor.table());
          });
        },
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = identity_of(static_cast<StateCursor*>(cursor)->rows.front());
          return SQLITE_OK;
        }};

} // namespace

void add_thread_state_table(const Reader& reader) {
  // A module without xCreate is a table of its own name, and needs no entry in any schema.
  if (sqlite3_create_module(reader.database().handle(), "thread_state", &state_module,
                            const_cast<Reader*>(&reader)) != SQLITE_OK)
    reader.database().fail();
}

} // namespace ergon::recording

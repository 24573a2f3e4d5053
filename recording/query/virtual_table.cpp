#include <ergon/recording/query/virtual_table.hpp>

#include <ergon/bus/error.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

namespace ergon::recording {

namespace {

using Use = VirtualTable::Use;

struct TableHandle : sqlite3_vtab {
  const VirtualTable& table;
};

struct CursorHandle : sqlite3_vtab_cursor {
  std::vector<VirtualTable::Bounds> bounds;
  std::unique_ptr<RowSource> rows; ///< Null after the last.
  std::int64_t position = 0;

  [[nodiscard]] const VirtualTable& table() const {
    return static_cast<TableHandle*>(pVtab)->table;
  }

  void step() {
    ++position;
    if (!rows->next())
      rows.reset();
  }
};

/// Runs a callback's work on its cursor. No exception may pass through SQLite.
template <class Work>
int with_cursor(sqlite3_vtab_cursor* base, Work work) {
  try {
    work(*static_cast<CursorHandle*>(base));
    return SQLITE_OK;
  } catch (const std::exception& error) {
    base->pVtab->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ABORT;
  }
}

/// Returns the sign that stands for a comparison in a plan, or 0 if it bounds nothing.
char sign_of(unsigned char comparison) {
  switch (comparison) {
  case SQLITE_INDEX_CONSTRAINT_GT:
  case SQLITE_INDEX_CONSTRAINT_GE: return '>';
  case SQLITE_INDEX_CONSTRAINT_LT:
  case SQLITE_INDEX_CONSTRAINT_LE: return '<';
  case SQLITE_INDEX_CONSTRAINT_EQ: return '=';
  default: return 0;
  }
}

/// A plan has two letters for each value that it is given: the column, from 'a', and the sign.
int make_plan(sqlite3_vtab* base, sqlite3_index_info* info) {
  const auto& columns = static_cast<TableHandle*>(base)->table.columns;
  std::string plan;
  for (int i = 0; i < info->nConstraint; ++i) {
    const auto& given = info->aConstraint[i];
    const auto use =
        given.iColumn < 0 ? Use::plain : columns[static_cast<std::size_t>(given.iColumn)].use;
    const char sign = sign_of(given.op);
    if (use == Use::plain || sign == 0 || (use == Use::argument && sign != '='))
      continue;
    if (given.usable == 0 && use == Use::argument)
      return SQLITE_CONSTRAINT;
    if (given.usable == 0)
      continue;
    plan += {static_cast<char>('a' + given.iColumn), sign};
    info->aConstraintUsage[i] = {static_cast<int>(plan.size() / 2), use == Use::argument};
  }
  // A narrow search must cost more than half of a whole one. SQLite would otherwise run one for
  // each side of an OR, and take rows of the same position for the same.
  info->estimatedCost = 1e9 * (0.7 + 0.3 / static_cast<double>(1 + plan.size()));
  info->estimatedRows = 1'000'000;
  info->idxStr = sqlite3_mprintf("%s", plan.c_str());
  info->needToFreeIdxStr = 1;
  return SQLITE_OK;
}

int start_rows(sqlite3_vtab_cursor* base, int /*plan_number*/, const char* plan, int count,
               sqlite3_value** values) {
  return with_cursor(base, [&](CursorHandle& cursor) {
    const auto& columns = cursor.table().columns;
    cursor.bounds.assign(columns.size(), {});
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      const auto column = static_cast<std::size_t>(plan[2 * i] - 'a');
      const int type = sqlite3_value_numeric_type(values[i]);
      if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        if (columns[column].use == Use::argument && type != SQLITE_NULL)
          throw Error{fmt::format("{} takes a number", columns[column].name)};
        continue;
      }
      // Cutting off a fraction loses no whole number on either side of it.
      const std::int64_t number = sqlite3_value_int64(values[i]);
      auto& [least, most] = cursor.bounds[column];
      if (plan[2 * i + 1] != '<')
        least = std::max(least.value_or(number), number);
      if (plan[2 * i + 1] != '>')
        most = std::min(most.value_or(number), number);
    }
    cursor.rows = cursor.table().open(cursor.bounds);
    cursor.step();
  });
}

int give_value(sqlite3_vtab_cursor* base, sqlite3_context* cell, int position) {
  return with_cursor(base, [&](CursorHandle& cursor) {
    const auto column = static_cast<std::size_t>(position);
    RowSource::Value value;
    if (cursor.table().columns[column].use != Use::argument)
      value = cursor.rows->value(column);
    else if (const auto given = cursor.bounds[column].exact())
      value = *given;
    if (const auto* whole = std::get_if<std::int64_t>(&value))
      sqlite3_result_int64(cell, *whole);
    else if (const auto* real = std::get_if<double>(&value))
      sqlite3_result_double(cell, *real);
    else if (const auto* text = std::get_if<std::string_view>(&value))
      sqlite3_result_text64(cell, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  });
}

int declare_table(sqlite3* database, void* described, int /*count*/, const char* const* /*words*/,
                  sqlite3_vtab** handle, char** /*error*/) {
  const auto& table = *static_cast<const VirtualTable*>(described);
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const auto& [name, type, use] : table.columns)
    columns.push_back(fmt::format("{} {}{}", name, type, use == Use::argument ? " HIDDEN" : ""));
  const int status = sqlite3_declare_vtab(
      database, fmt::format("CREATE TABLE x ({})", fmt::join(columns, ", ")).c_str());
  if (status == SQLITE_OK)
    *handle = new TableHandle{{}, table};
  return status;
}

/// A module without xCreate is a table of its own name, and needs no entry in any schema.
constexpr sqlite3_module table_module{
    .xConnect = declare_table,
    .xBestIndex = make_plan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<TableHandle*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
          *cursor = new CursorHandle{};
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete static_cast<CursorHandle*>(cursor);
          return SQLITE_OK;
        },
    .xFilter = start_rows,
    .xNext =
        [](sqlite3_vtab_cursor* base) {
          return with_cursor(base, [](CursorHandle& cursor) { cursor.step(); });
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return static_cast<int>(!static_cast<CursorHandle*>(cursor)->rows);
        },
    .xColumn = give_value,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = static_cast<CursorHandle*>(cursor)->position;
          return SQLITE_OK;
        }};

} // namespace

void add_virtual_table(const Database& database, VirtualTable table) {
  auto* kept = new VirtualTable{std::move(table)};
  const auto release = [](void* described) { delete static_cast<VirtualTable*>(described); };
  if (sqlite3_create_module_v2(database.handle(), kept->name.c_str(), &table_module, kept,
                               release) != SQLITE_OK)
    database.fail();
}

} // namespace ergon::recording

#pragma once

#include <ergon/recording/file/database.hpp>
#include <ergon/recording/file/format.hpp>

#include <functional>
#include <variant>
#include <vector>

namespace ergon::recording {

/// Rows that are made as a query reads them.
class RowSource {
public:
  using Value = std::variant<std::monostate, std::int64_t, double, std::string_view>;

  virtual ~RowSource() = default;

  /// Moves to the first row, or the next. Returns false if there is none.
  virtual bool next() = 0;

  /// Text lasts until the next call of either.
  [[nodiscard]] virtual Value value(std::size_t column) = 0;
};

/// A table that is not in the file.
struct VirtualTable {
  enum class Use {
    plain,
    narrows,  ///< A whole number, whose bounds in the query the source is told.
    argument, ///< Hidden. It is given with =, or in order as in `name(1, 2)`, and comes last.
  };

  struct Column {
    std::string_view name;
    std::string_view type;
    Use use = Use::plain;
  };

  /// What a query asks of one column. A source may give more, since SQLite checks every row again.
  struct Bounds {
    std::optional<std::int64_t> least;
    std::optional<std::int64_t> most;

    [[nodiscard]] std::optional<std::int64_t> exact() const {
      return least == most ? least : std::nullopt;
    }
  };

  std::string name;
  std::vector<Column> columns;
  std::function<std::unique_ptr<RowSource>(const std::vector<Bounds>&)> open;
};

/// Adds a table to this connection alone.
void add_virtual_table(const Database& database, VirtualTable table);

} // namespace ergon::recording

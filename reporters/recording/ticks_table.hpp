#pragma once

#include <ergon/recording/file/writer.hpp>
#include <ergon/reporters/json_text.hpp>

namespace ergon {

/// Writes ticks to the table `ticks`. It has a column for each key of the JSON format, and a nested
/// object is JSON text.
class TicksTable {
public:
  explicit TicksTable(recording::Writer& writer) : writer_{writer} {}

  /// A tick that is not `complete` is replaced by the next one added.
  void add(const Frame& tick, bool complete);

private:
  struct Member {
    const Field* field;
    std::string before; ///< The JSON text between the previous value and this one.
  };

  /// A field, or an object of them.
  struct Key {
    std::string name;
    const Field* field = nullptr;
    std::vector<Member> members;
    JsonPath open; ///< The objects within it that hold its last member.
  };

  void arrange_keys();
  void add_missing_columns();
  void add_value(recording::Statement& insert, const Field& field, std::size_t row) const;
  void add_object(recording::Statement& insert, const Key& key, std::size_t row);
  void add_flags(recording::Statement& insert, std::size_t row);

  recording::Writer& writer_;
  Layout layout_;
  std::vector<Key> keys_;
  std::string insert_sql_;
  JsonFlags flags_;
  TextBuffer text_;
  std::int64_t complete_rows_ = 0;
  bool has_incomplete_ = false;
};

} // namespace ergon

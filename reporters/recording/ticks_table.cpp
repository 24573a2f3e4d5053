#include <ergon/reporters/recording/ticks_table.hpp>

#include <algorithm>

namespace ergon {

using recording::quoted_name;
using recording::Statement;

void TicksTable::add(const Frame& tick, bool complete) {
  if (layout_.update(tick, writer_.description().about.shows_machine).fields) {
    flags_.set_fields(layout_.fields());
    arrange_keys();
    add_missing_columns();
  }
  if (std::exchange(has_incomplete_, !complete))
    Statement{writer_.database(), "DELETE FROM ticks WHERE rowid > ?"}.with(complete_rows_).next();
  Statement insert{writer_.database(), insert_sql_};
  for (const auto position : layout_.rows()) {
    const auto& row = tick.rows()[position];
    insert.with(tick.tick.time_ns, tick.tick.interval_ns, to_string(row.kind), row.name,
                row.labels.empty() ? std::nullopt : std::optional{json_labels(row)});
    add_flags(insert, position);
    for (const auto& key : keys_)
      key.field != nullptr ? add_value(insert, *key.field, position)
                           : add_object(insert, key, position);
    insert.next();
  }
  if (complete)
    complete_rows_ += std::ssize(layout_.rows());
}

void TicksTable::arrange_keys() {
  keys_ = {{"counters"}, {"values"}};
  for (const auto& field : layout_.fields()) {
    auto path = objects_around(field);
    if (path.empty()) {
      keys_.push_back({field.name, &field});
      continue;
    }
    auto key = std::ranges::find(keys_, path.front(), &Key::name);
    if (key == keys_.end())
      key = keys_.insert(key, {path.front()});
    path.erase(path.begin());
    auto before = json_between(key->open, path) + json_string(field.name) + ':';
    key->members.push_back({&field, before.substr(key->members.empty() ? 1 : 0)});
    key->open = std::move(path);
  }
}

void TicksTable::add_missing_columns() {
  auto& database = writer_.database();
  std::string names = "type, time_ns, interval_ns, kind, target, labels, flags";
  std::string values = "'tick', ?, ?, ?, ?, ?, ?";
  for (const auto& key : keys_) {
    const bool text = key.field == nullptr || key.field->shown == Shown::power_source;
    if (!Statement{database, "SELECT 1 FROM pragma_table_info('ticks') WHERE name = ?"}
             .with(key.name)
             .next())
      database.execute("ALTER TABLE ticks ADD " + quoted_name(key.name) +
                       (text ? " TEXT" : " REAL"));
    names += ", " + quoted_name(key.name);
    values += ", ?";
  }
  insert_sql_ = "INSERT INTO ticks (" + names + ") VALUES (" + values + ')';
}

void TicksTable::add_value(Statement& insert, const Field& field, std::size_t row) const {
  const auto figure = layout_.figure(field, row);
  if (field.shown != Shown::power_source && figure.known())
    insert.add(figure.value);
  else if (const auto source = figure.power_source(); !source.empty())
    insert.add(source);
  else
    insert.add(std::nullopt);
}

void TicksTable::add_object(Statement& insert, const Key& key, std::size_t row) {
  text_.clear();
  text_.add('{');
  for (const auto& [field, before] : key.members) {
    text_.add(before);
    add_json_value(text_, field->shown, layout_.figure(*field, row));
  }
  text_.add(std::string(key.open.size() + 1, '}'));
  insert.add(text_.view());
}

void TicksTable::add_flags(Statement& insert, std::size_t row) {
  const auto flagged = [&](const Field& field) {
    return Layout::flags(field, layout_.figure(field, row)) != Mark::none;
  };
  if (std::ranges::none_of(layout_.fields(), flagged))
    return insert.add(std::nullopt);
  text_.clear();
  flags_.add(text_, layout_, row);
  insert.add(text_.view());
}

} // namespace ergon

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/csv_cutter.hpp>
#include <ergon/sensors/replay/own_fields.hpp>
#include <ergon/sensors/replay/record_parser.hpp>
#include <ergon/sensors/replay/timestamp.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::replay {

namespace {

using Cells = std::span<const std::string_view>;

/// The columns that are not figures. The order is that of `key_names`.
enum class Key {
  timestamp,
  sensor,
  target,
  socket,
  cpu,
  time_ns,
  interval_ns,
  kind,
  type,
  labels,
  flags,
  guest
};

constexpr std::array<std::string_view, 12> key_names{
    "timestamp",   "sensor", "target", "socket", "cpu",   "time_ns",
    "interval_ns", "kind",   "type",   "labels", "flags", "guest"};

/// Spells a heading as Ergon and the sensor do, apart from the name of an event.
std::string plain_heading(std::string_view cell) {
  if (cell.starts_with("\xef\xbb\xbf"))
    cell.remove_prefix(3);
  auto name = lower_case(cell);
  constexpr std::string_view counters = "counters.";
  const auto event = name.find(counters);
  const auto end = event == std::string::npos ? name.size() : event + counters.size();
  name.resize(end);
  std::ranges::replace(name, ' ', '_');
  return name.append(cell.substr(end));
}

/// A row of data can have one such word, as a target's name, and Ergon's has a kind as well.
bool is_header(Cells cells) {
  constexpr std::size_t cells_looked_at = 256;
  std::set<std::string> keys;
  for (const auto cell : cells.first(std::min(cells.size(), cells_looked_at)))
    if (auto name = plain_heading(cell); std::ranges::count(key_names, name) != 0)
      keys.insert(std::move(name));
  return keys.size() > 2 || (keys.size() == 2 && cells.size() > 2);
}

struct FigureCell {
  std::size_t position;
  Column column;
  std::size_t source_position = 0; ///< For a meter's reading.
};

/// Where a header puts each thing.
class Header {
public:
  Header(Cells cells, bool per_core) : size_{cells.size()} {
    std::map<std::string, std::size_t> positions;
    for (std::size_t i = 0; i < cells.size(); ++i)
      if (!cells[i].empty() && !positions.emplace(plain_heading(cells[i]), i).second)
        throw Error{fmt::format("the header has the column {} twice", excerpt(cells[i]))};
    for (std::size_t key = 0; key < key_names.size(); ++key)
      if (const auto found = positions.find(std::string{key_names[key]}); found != positions.end())
        keys_[key] = found->second;
    own_ = has(Key::time_ns) || has(Key::kind);
    if (own_)
      require({Key::time_ns, Key::interval_ns, Key::kind, Key::target});
    else
      require({Key::timestamp, Key::sensor, Key::target});
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].empty() || std::ranges::count(keys_, i) != 0)
        continue;
      if (own_)
        add_field(i, plain_heading(cells[i]), positions, per_core);
      else
        add_event(i, cells[i]);
    }
  }

  [[nodiscard]] bool own() const { return own_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<const FigureCell> figures() const { return figures_; }
  [[nodiscard]] bool has(Key key) const { return keys_[static_cast<std::size_t>(key)].has_value(); }

  /// Returns a row's cell, which is empty if there is no such column.
  [[nodiscard]] std::string_view cell(Cells row, Key key) const {
    const auto position = keys_[static_cast<std::size_t>(key)];
    return position && *position < row.size() ? row[*position] : std::string_view{};
  }

private:
  void require(std::initializer_list<Key> keys) const {
    for (const auto key : keys)
      if (!has(key))
        throw Error{
            fmt::format("the header has no column '{}'", key_names[static_cast<std::size_t>(key)])};
  }

  void add_event(std::size_t position, std::string_view name) {
    const auto plain = plain_heading(name);
    const bool time = plain == "time_enabled" || plain == "time_running";
    figures_.push_back({position, {Section::counter, time ? plain : std::string{name}}});
  }

  void add_field(std::size_t position, const std::string& path,
                 const std::map<std::string, std::size_t>& positions, bool per_core) {
    if (auto column = sensed_column(path)) {
      if (per_core || column->whole())
        figures_.push_back({position, std::move(*column)});
    } else if (auto energy = energy_field(path); energy && path.find('.') == std::string::npos) {
      if (const auto source = positions.find(energy->source_field); source != positions.end())
        figures_.push_back({position, {Section::reading, energy->reading}, source->second});
    }
  }

  std::size_t size_;
  bool own_ = false;
  std::array<std::optional<std::size_t>, key_names.size()> keys_;
  std::vector<FigureCell> figures_;
};

class CsvParser : public RecordParser {
public:
  CsvParser(char separator, Intake& intake) : cutter_{separator}, intake_{intake} {}

  bool next(ByteStream& stream, Record& record) override {
    if (!cut(stream))
      return false;
    const auto row = cutter_.cells();
    if (std::ranges::all_of(row, &std::string_view::empty) || row.front().starts_with('#'))
      return true;
    if (!header_ || (!starts_with_time(row) && is_header(row))) {
      header_.emplace(row, intake_.per_core);
      return true;
    }
    if (row.size() < header_->size() ||
        !std::ranges::all_of(row.subspan(header_->size()), &std::string_view::empty))
      throw BadRecord{
          fmt::format("the row has {} cells, but the header has {}", row.size(), header_->size())};
    if (header_->own())
      read_row(row, record);
    else
      read_report(row, record);
    return true;
  }

private:
  bool cut(ByteStream& stream) {
    constexpr std::size_t longest_row = 1 << 20;
    const auto text = stream.rest().substr(0, longest_row);
    if (text.empty())
      return false;
    stream.mark();
    const bool full = text.size() == longest_row;
    if (const auto size = cutter_.cut(text, stream.ended() && !full)) {
      stream.consume(*size);
      return true;
    }
    if (!full && !stream.ended())
      return false;
    stream.consume(std::min(text.find('\n'), text.size() - 1) + 1);
    throw BadRecord{"a quote is never closed, or the row is longer than 1 MiB"};
  }

  /// Spares nearly every row the test for a new header.
  [[nodiscard]] bool starts_with_time(Cells row) const {
    const auto time = header_->cell(row, header_->own() ? Key::time_ns : Key::timestamp);
    return !time.empty() && time.front() >= '0' && time.front() <= '9';
  }

  [[nodiscard]] double amount(std::string_view cell, std::string_view name) const {
    auto number = parse_number<double>(cell);
    if ((!number || std::isnan(*number)) && means_unknown(cell))
      return Figure{}.value;
    // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    if (!number && cutter_.separator() == ';') {
      std::string text{cell};
      std::ranges::replace(text, ',', '.');
      number = parse_number<double>(text);
    }
    return checked_amount(number, name, cell);
  }

  [[nodiscard]] int position(Cells row, Key key, std::string_view name) const {
    return header_->has(key) ? checked_position(header_->cell(row, key), name) : 0;
  }

  void read_report(Cells row, Record& record) {
    record.time_ns = time_of_text(header_->cell(row, Key::timestamp));
    record.target = header_->cell(row, Key::target);
    const auto sensor = header_->cell(row, Key::sensor);
    if (sensor.empty() || record.target.empty())
      throw BadRecord{fmt::format("the {} is empty", sensor.empty() ? "sensor" : "target")};
    if (!intake_.sensors.takes(sensor))
      return;
    Sample sample{position(row, Key::socket, "socket"), position(row, Key::cpu, "CPU")};
    for (const auto& figure : header_->figures()) {
      const auto& name = figure.column.name;
      const auto cell = row[figure.position];
      const auto number = amount(cell, name);
      if (number > std::floor(number))
        throw BadRecord{fmt::format("{} is {}, but a count is whole; write it without separators",
                                    excerpt(name), excerpt(cell))};
      intake_.add_event(record, sample, name, number);
    }
    record.end_sample(sample);
    record.origin = Origin::hwpc;
  }

  void read_row(Cells row, Record& record) {
    const auto cell = [&](Key key) { return header_->cell(row, key); };
    if (lower_case(cell(Key::type)) == "summary")
      return;
    identify_row(record, whole_number(cell(Key::time_ns)), whole_number(cell(Key::interval_ns)),
                 cell(Key::kind));
    record.target = cell(Key::target);
    if (record.target.starts_with('\'') && needs_csv_guard(record.target))
      record.target.remove_prefix(1);
    for (const auto& [position, column, source] : header_->figures()) {
      const bool reading = column.section == Section::reading;
      if (reading && (record.kind != Kind::machine || lower_case(row[source]) != "measured"))
        continue;
      const Figure figure{amount(row[position], column.name),
                          reading ? Mark::measured : Mark::none};
      record.values.push_back(
          {intake_.columns.number_of(column.section, column.core, column.name), figure});
    }
    read_json_cells(cell(Key::labels), cell(Key::flags), intake_, record);
    intake_.guest |= lower_case(cell(Key::guest)) == "true";
    record.end_sample({});
  }

  CsvCutter cutter_;
  Intake& intake_;
  std::optional<Header> header_;
};

} // namespace

std::unique_ptr<RecordParser> make_csv_parser(std::string_view line, Intake& intake) {
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvCutter cutter{separator};
    // Where a quoted heading goes on past this line, the cells before it are enough to tell.
    std::ignore = cutter.cut(line, true);
    if (is_header(cutter.cells()) && !line.starts_with('#'))
      return std::make_unique<CsvParser>(separator, intake);
  }
  return nullptr;
}

} // namespace ergon::replay

#include <ergon/recording/frames/frame_blocks.hpp>

#include <ergon/formulas/custom/expression.hpp>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>
#include <set>

namespace ergon::recording {

namespace {

/// What a frame's first number says follows it.
constexpr unsigned with_rows = 1;
constexpr unsigned with_columns = 2;
constexpr unsigned with_expressions = 4;

/// What a reader takes, in one frame and over all of them.
constexpr std::size_t most_rows = 2'000'000;
constexpr std::size_t most_columns = 20'000;

/// How a figure's value is written. Counts and zeros are most of them.
enum class Form : unsigned { unknown, whole, real };
constexpr unsigned form_bits = 2;

void encode(ByteWriter& bytes, const Row& row) {
  bytes.add_unsigned(static_cast<unsigned>(row.kind));
  bytes.add_text(row.name);
  bytes.add_unsigned(row.labels.size());
  for (const auto& [name, value] : row.labels) {
    bytes.add_text(name);
    bytes.add_text(value);
  }
}

void encode(ByteWriter& bytes, const Column& column) {
  bytes.add_unsigned(static_cast<unsigned>(column.section));
  bytes.add_text(column.name);
  bytes.add_text(column.unit);
  bytes.add_unsigned(static_cast<unsigned>(column.total));
  bytes.add_unsigned(static_cast<unsigned>(column.core + 1));
  bytes.add_unsigned(static_cast<unsigned>(column.package + 1));
}

/// The total of a ratio is the ratio of the totals, so a reader needs the expression itself.
void encode(ByteWriter& bytes, const ExpressionText* expression) {
  bytes.add_text(expression != nullptr ? expression->definition() : "");
  if (expression == nullptr)
    return;
  bytes.add_unsigned(expression->inputs().size());
  for (const auto& input : expression->inputs())
    bytes.add_text(input);
}

void encode(ByteWriter& bytes, Figure figure) {
  constexpr double most_whole = 0x1p53;
  auto form = figure.known() ? Form::real : Form::unknown;
  if (figure.value >= 0 && figure.value < most_whole && figure.value == std::floor(figure.value))
    form = Form::whole;
  bytes.add_unsigned(static_cast<unsigned>(figure.marks) << form_bits |
                     static_cast<unsigned>(form));
  if (form == Form::whole)
    bytes.add_unsigned(static_cast<std::uint64_t>(figure.value));
  else if (form == Form::real)
    bytes.add_double(figure.value);
}

Figure decode_figure(ByteReader& bytes) {
  const auto head = bytes.take_unsigned();
  const auto form = static_cast<Form>(head & ((1U << form_bits) - 1));
  Figure figure{.marks = static_cast<Mark>(head >> form_bits)};
  if (form == Form::whole)
    figure.value = static_cast<double>(bytes.take_unsigned());
  else if (form == Form::real)
    figure.value = bytes.take_double();
  return figure;
}

/// Of the fields, times and threads owe nothing to a power formula, nor does a meter's whole
/// reading.
bool is_reading(const Column& column) {
  if (column.section == Section::field)
    return column.unit == "s" || column.name == "threads" || column.name == "machine_joules";
  return column.section != Section::value;
}

} // namespace

void FrameWriter::add(const Frame& frame) {
  const auto& tick = frame.tick;
  const bool first = count_++ == 0;
  const auto start_ns = tick.time_ns - tick.interval_ns;
  range_ = {first ? start_ns : std::min(range_.first_ns, start_ns),
            first ? tick.time_ns : std::max(range_.last_ns, tick.time_ns)};
  const bool new_rows = first || frame.shared_rows() != rows_;
  const bool new_columns =
      first || !std::ranges::equal(frame.series(), columns_, {}, &Series::column);
  const bool derived = new_columns && std::ranges::any_of(frame.series(), [](const Series& series) {
                         return expression_of(*series.column) != nullptr;
                       });
  bytes_.add_unsigned((new_rows ? with_rows : 0) | (new_columns ? with_columns : 0) |
                      (derived ? with_expressions : 0));
  bytes_.add_signed(tick.time_ns);
  bytes_.add_signed(tick.interval_ns);
  if (new_rows) {
    rows_ = frame.shared_rows();
    bytes_.add_unsigned(rows_->size() - first_target_row);
    for (const auto& row : std::span{*rows_}.subspan(first_target_row))
      encode(bytes_, row);
  }
  if (new_columns) {
    columns_.clear();
    bytes_.add_unsigned(frame.series().size());
    for (const auto& series : frame.series()) {
      encode(bytes_, *columns_.emplace_back(series.column));
      if (derived)
        encode(bytes_, expression_of(*series.column));
    }
  }
  for (const auto& series : frame.series())
    for (const auto figure : series.figures)
      encode(bytes_, figure);
  constexpr std::size_t full_block = 256 << 10;
  if (bytes_.view().size() >= full_block)
    flush();
}

void FrameWriter::flush() {
  if (count_ > 0)
    writer_.add_block(streams::frames, range_, std::exchange(count_, 0), bytes_.view());
  bytes_.clear();
}

FrameReader::FrameReader(const Reader& reader, TimeRange range)
    : reader_{reader}, blocks_{reader, streams::frames, range} {}

std::optional<Frame> FrameReader::next() {
  return reader_.decoding([this] {
    while (block_ && block_->empty())
      block_ = blocks_.next();
    return block_ ? std::optional{decode()} : std::nullopt;
  });
}

Frame FrameReader::decode() {
  const auto parts = block_->take_below((with_rows | with_columns | with_expressions) + 1);
  Frame frame;
  auto& tick = frame.tick;
  tick = {++serial_, block_->take_signed(), block_->take_signed()};
  if (tick.time_ns < 0 || tick.time_ns > latest_ns || tick.interval_ns <= 0 ||
      tick.interval_ns > latest_ns - total_ns_)
    throw BadBlock{"a tick's time is out of range"};
  total_ns_ += tick.interval_ns;
  if ((parts & with_rows) != 0)
    decode_rows();
  if ((parts & with_columns) != 0)
    decode_columns((parts & with_expressions) != 0);
  frame.set_rows(rows_);
  for (const auto& column : columns_)
    for (auto& figure : frame.add(column))
      figure = decode_figure(*block_);
  return frame;
}

// Whoever sums the frames keeps a figure for every pair of a row and a column that they have had.
void FrameReader::check_size() const {
  constexpr std::size_t most_figures = 32'000'000;
  if (rows_seen_.size() > most_rows || columns_seen_.size() > most_columns ||
      rows_seen_.size() * columns_seen_.size() > most_figures)
    throw Error{fmt::format("{} is too large to read whole: its ticks have {} targets and {} "
                            "columns; `ergon query` and a shorter range can still read it",
                            reader_.name(), rows_seen_.size(), columns_seen_.size())};
}

void FrameReader::decode_rows() {
  constexpr std::size_t most_labels = 64;
  std::vector<Row> rows;
  for (auto left = block_->take_below(most_rows); left > 0; --left) {
    auto& row = rows.emplace_back(
        Row{block_->take_enum(Kind::aggregate), std::string{block_->take_text()}});
    for (auto labels = block_->take_below(most_labels); labels > 0; --labels) {
      const auto name = block_->take_text();
      row.labels.emplace_back(name, block_->take_text());
    }
    rows_seen_.insert(boost::hash_value(std::tie(row.kind, row.name)));
  }
  check_size();
  if (!std::ranges::equal(rows, std::span{*rows_}.subspan(first_target_row)))
    rows_ = make_rows(std::move(rows));
}

std::shared_ptr<const Derivation> FrameReader::decode_expression() {
  const std::string definition{block_->take_text()};
  if (definition.empty())
    return nullptr;
  std::set<std::string> inputs;
  for (auto left = block_->take_count(); left > 0; --left)
    inputs.emplace(block_->take_text());
  if (const auto known = expressions_.find(definition); known != expressions_.end())
    return known->second;
  if (expressions_.size() == most_custom_formulas)
    throw BadBlock{"it has too many expressions"};
  const Vocabulary vocabulary{[&](const std::string& name) { return inputs.contains(name); },
                              [] { return std::vector<std::string>{}; }};
  try {
    std::ignore = defined_value(definition);
    return expressions_[definition] = compile_expression({definition, vocabulary});
  } catch (const UsageError& error) {
    throw BadBlock{error.what()};
  }
}

void FrameReader::decode_columns(bool derived) {
  const auto take_part = [this] { return static_cast<int>(block_->take_below(1 << 16)) - 1; };
  std::vector<ColumnPtr> columns;
  for (auto left = block_->take_below(most_columns); left > 0; --left) {
    Column column{block_->take_enum(Section::reading),
                  std::string{block_->take_text()},
                  std::string{block_->take_text()},
                  block_->take_enum(Total::last),
                  take_part(),
                  take_part()};
    if (derived)
      column.derivation = decode_expression();
    columns_seen_.insert(boost::hash_value(std::tie(column.section, column.name, column.unit,
                                                    column.total, column.core, column.package)));
    const auto position = columns.size();
    const bool same = position < columns_.size() && *columns_[position] == column;
    columns.push_back(same ? columns_[position] : make_column(std::move(column)));
  }
  check_size();
  columns_ = std::move(columns);
}

Frame readings_of(const Frame& frame, RowsPtr& rows) {
  auto kept = std::span{frame.rows()};
  if (kept.back().kind == Kind::aggregate)
    kept = kept.first(kept.size() - 1);
  if (kept.size() == frame.rows().size())
    rows = frame.shared_rows();
  else if (!rows || !std::ranges::equal(kept, *rows))
    rows = std::make_shared<const std::vector<Row>>(kept.begin(), kept.end());
  Frame readings;
  readings.tick = frame.tick;
  readings.set_rows(rows);
  for (const auto& [column, figures] : frame.series())
    if (is_reading(*column))
      std::copy_n(figures.begin(), kept.size(), readings.add(column).begin());
  return readings;
}

} // namespace ergon::recording

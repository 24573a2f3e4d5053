#include <ergon/sensors/replay/feed.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon::replay {

namespace {

constexpr std::uint64_t most_title_lines = 100;
constexpr std::uint64_t most_skipped_at_start = 1000;

} // namespace

Feed::Feed(Descriptor source, std::string name, Intake& intake)
    : stream_{std::move(source), std::move(name)}, intake_{intake} {}

bool Feed::next(Record& record, Diagnostics& diagnostics) {
  if (!parser_ && !recognise(diagnostics))
    return false;
  while (parse(record, diagnostics)) {
    if (record.origin == Origin::none)
      continue;
    if (!std::exchange(used_any_, true) && skipped_ > 0)
      intake_.complain("skipped " + first_cause_, diagnostics);
    time_ns_ = record.time_ns;
    return true;
  }
  return false;
}

void Feed::check_used() const {
  if (!used_any_ && !first_cause_.empty())
    throw Error{first_cause_};
}

bool Feed::recognise(Diagnostics& diagnostics) {
  while (!parser_) {
    if (stream_.rest().starts_with("\xef\xbb\xbf"))
      stream_.consume(3);
    stream_.consume(stream_.rest().find_first_not_of("\r\n"));
    stream_.mark();
    const auto text = stream_.rest();
    const auto end = std::min(text.find('\n'), text.find('\r'));
    const auto line = text.substr(0, end);
    if (line.find('\0') != std::string_view::npos)
      throw Error{stream_.name() + " is not UTF-8 text; unpack it, or save it as UTF-8"};
    const auto start = trim(line);
    if (start.starts_with('{') || start == "[" ||
        (start.starts_with('[') && trim(start.substr(1)).starts_with('{'))) {
      parser_ = make_json_parser(intake_);
      skipped_ = title_lines_;
      if (skipped_ > 0)
        diagnostics.count(Anomaly::input_records_skipped, skipped_);
    } else if (text.empty() || (end == std::string_view::npos && !stream_.ended())) {
      return false;
    } else if (auto csv = make_csv_parser(line, intake_)) {
      parser_ = std::move(csv);
      first_cause_.clear();
    } else {
      if (!start.empty() && title_lines_++ == 0)
        first_cause_ =
            fmt::format("{}: {} is neither JSON nor a CSV header with timestamp, sensor and target",
                        stream_.place(), excerpt(line));
      if (title_lines_ > most_title_lines)
        throw Error{first_cause_};
      stream_.consume(line.size());
    }
  }
  return true;
}

bool Feed::parse(Record& record, Diagnostics& diagnostics) {
  try {
    record.clear();
    return parser_->next(stream_, record);
  } catch (const BadRecord& bad) {
    record.clear();
    skip(fmt::format("{}: {}", stream_.place(), bad.what()), diagnostics);
    return true;
  } catch (const Error& error) {
    throw Error{fmt::format("{}: {}", stream_.place(), error.what())};
  }
}

void Feed::skip(const std::string& cause, Diagnostics& diagnostics) {
  diagnostics.count(Anomaly::input_records_skipped, 1);
  if (++skipped_ == 1)
    first_cause_ = cause;
  if (used_any_)
    intake_.complain("skipped " + cause, diagnostics);
  if (skipped_ > most_skipped_at_start)
    check_used();
}

} // namespace ergon::replay

#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/json_cutter.hpp>
#include <ergon/sensors/replay/own_fields.hpp>
#include <ergon/sensors/replay/record_parser.hpp>
#include <ergon/sensors/replay/report_shape.hpp>
#include <ergon/sensors/replay/timestamp.hpp>

#include <fmt/format.h>
#include <simdjson.h>

namespace ergon::replay {

namespace {

namespace dom = simdjson::dom;

static_assert(ByteStream::padding >= simdjson::SIMDJSON_PADDING);

template <class Type>
std::optional<Type> json_as(dom::element element) {
  Type value{};
  return element.get(value) == simdjson::SUCCESS ? std::optional{value} : std::nullopt;
}

template <class Type>
Type json_required(std::optional<dom::element> element, std::string_view name) {
  if (!element)
    throw BadRecord{fmt::format("there is no {}", excerpt(name))};
  Type value{};
  if (element->get(value) != simdjson::SUCCESS)
    throw BadRecord{fmt::format("{} is {}, which is not {}", excerpt(name),
                                excerpt(simdjson::minify(*element)),
                                std::is_same_v<Type, dom::object> ? "an object" : "a string")};
  return value;
}

/// MongoDB, where the sensor often stores its reports, exports {"$date": ...} and the like.
dom::element unwrapped(dom::element element) {
  dom::object object;
  while (element.get(object) == simdjson::SUCCESS && object.size() == 1 &&
         object.begin().key().starts_with('$'))
    element = object.begin().value();
  return element;
}

double json_unusual_amount(dom::element element, std::string_view name) {
  element = unwrapped(element);
  if (element.is_null())
    return Figure{}.value;
  if (const auto text = json_as<std::string_view>(element))
    return means_unknown(*text) ? Figure{}.value
                                : checked_amount(parse_number<double>(*text), name, *text);
  return checked_amount(json_as<double>(element), name, simdjson::minify(element));
}

double json_amount(dom::element element, std::string_view name) {
  double number = 0;
  if (element.get(number) != simdjson::SUCCESS)
    return json_unusual_amount(element, name);
  return checked_amount(number, name);
}

std::int64_t json_time(std::optional<dom::element> element) {
  if (!element)
    throw BadRecord{"there is no 'timestamp'"};
  const auto time = unwrapped(*element);
  if (const auto number = json_as<std::int64_t>(time))
    return time_of_number(*number);
  if (const auto number = json_as<double>(time); number && std::abs(*number) < 1e19)
    return time_of_text(fmt::format("{:.6f}", *number));
  const auto text = json_as<std::string_view>(time);
  return text ? time_of_text(*text) : time_of_text(simdjson::minify(time));
}

void read_labels(dom::element labels, Record& record) {
  for (const auto [name, value] : json_required<dom::object>(labels, "labels"))
    record.labels.emplace_back(name, json_required<std::string_view>(value, name));
}

void read_flags(dom::element flags, const Intake& intake, Record& record) {
  for (const auto [key, names] : json_required<dom::object>(flags, "flags"))
    if (const auto list = json_as<dom::array>(names))
      for (const auto name : *list)
        flag_figure(record, intake.columns, key, json_required<std::string_view>(name, key));
}

/// The members of a record that either kind needs, found in one pass.
struct Members {
  std::optional<dom::element> timestamp, sensor, target, groups;
  std::optional<dom::element> type, time_ns, interval_ns, kind, labels, flags, cores, guest;

  explicit Members(dom::object object) {
    for (const auto [key, value] : object)
      if (auto* member = find(key))
        *member = value;
  }

  std::optional<dom::element>* find(std::string_view key) {
    using namespace std::string_view_literals;
    std::optional<dom::element>* found = nullptr;
    const auto is = [&](std::string_view name, std::optional<dom::element>& member) {
      found = &member;
      return key == name;
    };
    const bool known = is("timestamp"sv, timestamp) || is("sensor"sv, sensor) ||
                       is("target"sv, target) || is("groups"sv, groups) || is("type"sv, type) ||
                       is("time_ns"sv, time_ns) || is("interval_ns"sv, interval_ns) ||
                       is("kind"sv, kind) || is("labels"sv, labels) || is("flags"sv, flags) ||
                       is("cores"sv, cores) || is("guest"sv, guest);
    return known ? found : nullptr;
  }
};

std::optional<std::int64_t> json_integer(std::optional<dom::element> element) {
  if (!element)
    return std::nullopt;
  const auto text = json_as<std::string_view>(*element);
  return text ? whole_number(*text) : json_as<std::int64_t>(*element);
}

class JsonParser : public RecordParser {
public:
  explicit JsonParser(Intake& intake) : intake_{intake} {}

  bool next(ByteStream& stream, Record& record) override {
    const auto text = stream.rest();
    if (const auto size = in_lines_ ? shapes_.read(text, record) : 0) {
      stream.consume_line(size);
      return true;
    }
    auto object = whole_line(stream);
    const bool is_line = object.has_value();
    if (!object)
      object = cut_object(stream);
    if (!object)
      return false;
    const Members members{*object};
    if (members.groups || members.timestamp)
      read_report(members, record);
    else if (members.time_ns || members.kind)
      read_row(*object, members, record);
    else
      throw BadRecord{"the object is neither an HWPC report nor a row of Ergon's"};
    if (is_line && record.origin == Origin::hwpc)
      shapes_.learn(text.substr(0, text.size() - stream.rest().size()), record);
    return true;
  }

private:
  /// While each line is one object, a search for the line's end does the cutter's work.
  std::optional<dom::object> whole_line(ByteStream& stream) {
    if (!in_lines_)
      return std::nullopt;
    const auto text = stream.rest();
    const auto end = text.find('\n');
    const auto line = text.substr(0, end);
    dom::object object;
    in_lines_ = end != std::string_view::npos && !text.starts_with("{\"reports\"") &&
                parser_.parse(line.data(), line.size(), false).get(object) == simdjson::SUCCESS;
    if (!in_lines_)
      return std::nullopt;
    stream.mark();
    stream.consume_line(end + 1);
    return object;
  }

  std::optional<dom::object> cut_object(ByteStream& stream) {
    const auto text = cutter_.next(stream);
    if (!text)
      return std::nullopt;
    dom::object object;
    if (const auto error = parser_.parse(text->data(), text->size(), false).get(object))
      throw BadRecord{fmt::format("{} is not a whole JSON object ({})", excerpt(*text),
                                  simdjson::error_message(error))};
    const auto rest = stream.rest();
    in_lines_ = (rest.starts_with('\n') || rest.starts_with("\r\n")) &&
                text->find('\n') == std::string_view::npos;
    if (in_lines_)
      stream.consume_line(rest.find('\n') + 1);
    return object;
  }

  void read_report(const Members& members, Record& record) {
    if (!intake_.sensors.takes(json_required<std::string_view>(members.sensor, "sensor")))
      return;
    record.time_ns = json_time(members.timestamp);
    record.interval_ns = std::max<std::int64_t>(0, json_integer(members.interval_ns).value_or(0));
    record.target = json_required<std::string_view>(members.target, "target");
    for (const auto [group, sockets] : json_required<dom::object>(members.groups, "groups"))
      for (const auto [socket, cpus] : json_required<dom::object>(sockets, group))
        read_socket(checked_position(socket, "socket"), json_required<dom::object>(cpus, socket),
                    record);
    record.origin = Origin::hwpc;
  }

  void read_socket(int socket, dom::object cpus, Record& record) {
    for (const auto [cpu, events] : cpus) {
      Sample sample{socket, checked_position(cpu, "CPU")};
      for (const auto [name, number] : json_required<dom::object>(events, cpu))
        intake_.add_event(record, sample, name, json_amount(number, name));
      record.end_sample(sample);
    }
  }

  void read_row(dom::object row, const Members& members, Record& record) {
    if (const auto type = members.type ? json_required<std::string_view>(members.type, "type") : "";
        type == "summary" || type.starts_with("function"))
      return;
    identify_row(record, json_integer(members.time_ns), json_integer(members.interval_ns),
                 json_required<std::string_view>(members.kind, "kind"));
    record.target = json_required<std::string_view>(members.target, "target");
    read_figures(row, -1, record);
    if (members.cores && intake_.per_core)
      for (const auto [core, figures] : json_required<dom::object>(members.cores, "cores"))
        read_figures(json_required<dom::object>(figures, core), checked_position(core, "core"),
                     record);
    if (record.kind == Kind::machine)
      read_meters(row, record);
    if (members.labels)
      read_labels(*members.labels, record);
    if (members.flags)
      read_flags(*members.flags, intake_, record);
    intake_.guest |= members.guest && json_as<bool>(*members.guest) == true;
    record.end_sample({});
  }

  void read_figures(dom::object figures, int core, Record& record) {
    for (const auto [key, value] : figures) {
      if (key == columns::cpu_seconds)
        add(record, Section::field, core, key, {json_amount(value, key)});
      else if (key == "counters")
        for (const auto [name, count] : json_required<dom::object>(value, key))
          add(record, Section::counter, core, name, {json_amount(count, name)});
    }
  }

  void read_meters(dom::object row, Record& record) {
    for (const auto [key, joules] : row) {
      const auto energy = energy_field(key);
      std::string_view source;
      if (energy && row[energy->source_field].get(source) == simdjson::SUCCESS &&
          source == "measured")
        add(record, Section::reading, -1, energy->reading,
            {json_amount(joules, key), Mark::measured});
    }
  }

  void add(Record& record, Section section, int core, std::string_view name, Figure figure) {
    record.values.push_back({intake_.columns.number_of(section, core, name), figure});
  }

  Intake& intake_;
  dom::parser parser_;
  JsonCutter cutter_;
  ReportShapes shapes_;
  bool in_lines_ = false; ///< The latest object was a line, and the cutter is not within another.
};

} // namespace

std::unique_ptr<RecordParser> make_json_parser(Intake& intake) {
  return std::make_unique<JsonParser>(intake);
}

void read_json_cells(std::string_view labels, std::string_view flags, const Intake& intake,
                     Record& record) {
  dom::parser parser;
  const auto parse = [&](std::string_view text) {
    dom::element element;
    if (parser.parse(text.data(), text.size()).get(element) != simdjson::SUCCESS)
      throw BadRecord{excerpt(text) + " is not a JSON object"};
    return element;
  };
  if (!labels.empty())
    read_labels(parse(labels), record);
  if (!flags.empty())
    read_flags(parse(flags), intake, record);
}

} // namespace ergon::replay

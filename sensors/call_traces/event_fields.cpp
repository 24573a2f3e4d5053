#include <ergon/sensors/call_traces/event_fields.hpp>

#include <ergon/bus/text.hpp>

#include <cmath>
#include <cstring>
#include <simdjson.h>

namespace ergon::traces {

namespace {

namespace ondemand = simdjson::ondemand;

template <std::size_t Size>
bool is_key(const char* key, const char (&quoted)[Size]) {
  return std::memcmp(key, quoted, Size - 1) == 0;
}

[[gnu::always_inline]] inline Text* field_for(const char* key, EventFields& fields) {
  switch (key[0]) {
  case 'p':
    return is_key(key, "ph\"") ? &fields.phase : is_key(key, "pid\"") ? &fields.pid : nullptr;
  case 't': return is_key(key, "ts\"") ? &fields.ts : is_key(key, "tid\"") ? &fields.tid : nullptr;
  case 's':
    return is_key(key, "s\"") ? &fields.scope : is_key(key, "sf\"") ? &fields.frame : nullptr;
  case 'n': return is_key(key, "name\"") ? &fields.name : nullptr;
  case 'd': return is_key(key, "dur\"") ? &fields.dur : nullptr;
  case 'i': return is_key(key, "id\"") ? &fields.id : nullptr;
  default: return nullptr;
  }
}

[[gnu::always_inline]] inline Text text_of(ondemand::value& value, bool unescape) {
  auto token = value.raw_json_token();
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ')
    token.remove_suffix(1);
  if (token.size() < 2 || token.front() != '"')
    return !token.empty() && (is_digit(token.front()) || token.front() == '-') ? token : Text{};
  token = {token.data() + 1, token.size() - 2};
  if (Text plain; unescape && token.find('\\') != Text::npos &&
                  value.get_string().get(plain) == simdjson::SUCCESS)
    return plain;
  return token;
}

[[gnu::always_inline]] inline bool read_fields(ondemand::value& event, EventFields& fields) {
  ondemand::object object;
  if (event.get_object().get(object) != simdjson::SUCCESS)
    return false;
  for (auto member : object) {
    if (member.error() != simdjson::SUCCESS)
      return false;
    auto& field = member.value_unsafe();
    if (auto* text = field_for(field.key().raw(), fields))
      *text = text_of(field.value(), text == &fields.name);
  }
  return true;
}

void replace_forbidden_bytes(std::string& text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto length = utf8_length(Text{text}.substr(at));
    if (length == 0 || static_cast<unsigned char>(text[at]) < ' ')
      text[at] = length == 0 ? '?' : ' ';
    at += std::max<std::size_t>(length, 1);
  }
}

} // namespace

std::optional<std::int64_t> microseconds_to_ns(std::optional<double> us) {
  if (!us || !(std::abs(*us) * 1000 <= static_cast<double>(latest_event_ns)))
    return std::nullopt;
  return std::llround(static_cast<long double>(*us) * 1000);
}

std::optional<std::int64_t> parse_unusual_microseconds(std::string_view number) {
  return microseconds_to_ns(parse_number<double>(number));
}

struct EventParser::State {
  ondemand::parser parser;
  std::string list;

  /// An event is handed out once the next one starts, which shows that it is whole.
  std::size_t parse(const Handler& handle) {
    list.reserve(list.size() + simdjson::SIMDJSON_PADDING);
    ondemand::document document;
    ondemand::array events;
    if (parser.iterate(list.data(), list.size(), list.capacity()).get(document) !=
            simdjson::SUCCESS ||
        document.get_array().get(events) != simdjson::SUCCESS)
      return 0;
    const char* first = list.data() + 1;
    const char* start = first;
    EventFields fields;
    bool held = false;
    for (auto element : events) {
      if (element.error() != simdjson::SUCCESS)
        break;
      auto& event = element.value_unsafe();
      const char* next = event.raw_json_token().data();
      if (next >= list.data() + list.size() || *next != '{')
        break;
      fields.whole = {std::exchange(start, next), next};
      if (std::exchange(held, true))
        handle(fields);
      fields = {};
      if (!read_fields(event, fields))
        break;
    }
    return static_cast<std::size_t>(start - first);
  }
};

EventParser::EventParser() : state_{std::make_unique<State>()} {}
EventParser::~EventParser() = default;

std::size_t EventParser::parse_many(std::string_view events, const Handler& handle) {
  state_->list.assign("[").append(events).append("]");
  return state_->parse(handle);
}

bool EventParser::parse_one(std::string_view event, const Handler& handle) {
  state_->list.assign("[").append(event).append(",{}]");
  if (state_->parse(handle) > 0)
    return true;
  replace_forbidden_bytes(state_->list);
  return state_->parse(handle) > 0;
}

} // namespace ergon::traces

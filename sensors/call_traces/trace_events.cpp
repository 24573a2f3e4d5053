#include <ergon/sensors/call_traces/trace_events.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/call_traces/event_fields.hpp>
#include <ergon/sensors/call_traces/json_samples.hpp>
#include <ergon/sensors/call_traces/json_text.hpp>
#include <ergon/sensors/call_traces/json_threads.hpp>

#include <fmt/format.h>
#include <simdjson.h>

namespace ergon::traces {

namespace {

/// Gives each event its meaning.
class EventReader {
public:
  EventReader(const std::string& name, CallLog& log, Diagnostics& diagnostics)
      : name_{name}, log_{log}, diagnostics_{diagnostics} {}

  void take_event(const EventFields& event) {
    if (event.phase.size() != 1)
      return skip(event.whole);
    has_events_ = true;
    if (!take_phase(event))
      skip(event.whole);
  }

  void take_sample(const EventFields& sample) {
    const auto ts = parse_microseconds(sample.ts);
    if (!ts)
      return skip(sample.whole);
    has_events_ = true;
    samples_.add_sample(*ts, threads_.track_of(sample.pid, sample.tid), sample.frame);
  }

  void take_frame(std::string_view id, std::string_view json) {
    if (simdjson::dom::element frame; parse(json).get(frame) == simdjson::SUCCESS)
      samples_.define_frame(id, frame);
    else
      skip(json);
  }

  void take_profile(std::string_view json) {
    simdjson::dom::element profile;
    if (parse(json).get(profile) != simdjson::SUCCESS || !profile["timeDeltas"].is_array())
      return skip(json);
    has_events_ = true;
    samples_.add_profile(threads_.track_of("", ""), profile);
  }

  void skip(std::string_view json) {
    if (skipped_++ == 0)
      first_skipped_ = shown_part(json);
    constexpr std::uint64_t most_before_first_event = 10'000;
    if (!has_events_ && skipped_ > most_before_first_event)
      refuse_json();
  }

  [[noreturn]] void refuse_json() const {
    throw Error{name_ + " is JSON, but holds no trace events: objects with a \"ph\", in an array "
                        "or under \"traceEvents\""};
  }

  simdjson::simdjson_result<simdjson::dom::element> parse(std::string_view json) {
    json = json.substr(0, json.find_last_not_of(", \t\r\n") + 1);
    return parser_.parse(json.data(), json.size());
  }

  [[nodiscard]] bool has_events() const { return has_events_; }
  [[nodiscard]] bool has_skipped() const { return skipped_ > 0; }

  void finish() {
    samples_.finish(diagnostics_);
    threads_.finish();
    diagnostics_.count(Anomaly::call_records_skipped, skipped_);
    diagnostics_.count(Anomaly::call_records_ignored, ignored_ + asynchronous_);
    if (skipped_ > 0)
      diagnostics_.notice(
          fmt::format("the first unusable event of {} is: {}", name_, first_skipped_));
    if (asynchronous_ > 0)
      diagnostics_.notice(fmt::format(
          "{} has {} asynchronous events, which are on no thread's stack and were left out", name_,
          asynchronous_));
  }

private:
  bool take_phase(const EventFields& event) {
    switch (event.phase.front()) {
    case 'B': return add_call(event, CallRecord::Type::begin, 0);
    case 'E': return add_call(event, CallRecord::Type::end, 0);
    case 'X': {
      const auto dur = parse_microseconds(event.dur);
      return dur >= 0 && add_call(event, CallRecord::Type::complete, *dur);
    }
    case 'i':
    case 'I':
    case 'R': return add_instant(event);
    case 'M': return add_name(event);
    case 'P': return add_profile(event);
    default:
      ++(std::string_view{"benSTpF"}.find(event.phase) == std::string_view::npos ? ignored_
                                                                                 : asynchronous_);
      return true;
    }
  }

  SymbolId symbol_of(std::string_view name) {
    return symbols_.get(name, [&] {
      return log_.symbol_of({.name = std::string{name.empty() ? "[unknown]" : name},
                             .origin = Symbol::Origin::scope,
                             .named = !name.empty()});
    });
  }

  bool add_call(const EventFields& event, CallRecord::Type type, std::int64_t dur) {
    const auto ts = parse_microseconds(event.ts);
    if (!ts || *ts + dur > latest_event_ns)
      return false;
    const auto symbol =
        type == CallRecord::Type::end && event.name.empty() ? 0 : symbol_of(event.name);
    log_.add({*ts, dur, symbol, threads_.track_of(event.pid, event.tid), type});
    return true;
  }

  bool add_instant(const EventFields& event) {
    if (event.name == "CpuProfile")
      return add_profile(event);
    if (event.scope != "g" && event.scope != "p")
      return add_call(event, CallRecord::Type::complete, 0);
    ++ignored_;
    return true;
  }

  bool add_name(const EventFields& event) {
    if (event.name != "thread_name" && event.name != "process_name")
      return true;
    std::string_view name;
    if (parse(event.whole)["args"]["name"].get(name) != simdjson::SUCCESS)
      return false;
    if (event.name == "thread_name")
      threads_.name_thread(event.pid, event.tid, name);
    else
      threads_.name_process(event.pid, name);
    return true;
  }

  bool add_profile(const EventFields& event) {
    const bool starts = event.name == "Profile" || event.name == "CpuProfile";
    if (!starts && event.name != "ProfileChunk") {
      if (event.frame.empty())
        ++ignored_;
      else
        take_sample(event);
      return true;
    }
    const auto ts = parse_microseconds(event.ts);
    simdjson::dom::element data;
    if (!ts || parse(event.whole)["args"]["data"].get(data) != simdjson::SUCCESS)
      return false;
    const auto id = fmt::format("{} {}", event.pid, event.id);
    const auto track = threads_.track_of(event.pid, event.tid);
    if (starts)
      samples_.start_profile(id, *ts, track, data);
    else
      samples_.add_chunk(id, *ts, track, data);
    return true;
  }

  const std::string& name_;
  CallLog& log_;
  Diagnostics& diagnostics_;
  JsonThreads threads_{log_};
  JsonSamples samples_{log_};
  TextTable<SymbolId> symbols_;
  simdjson::dom::parser parser_;
  std::string first_skipped_;
  std::uint64_t skipped_ = 0;
  std::uint64_t ignored_ = 0;
  std::uint64_t asynchronous_ = 0;
  bool has_events_ = false;
};

/// Finds the events in the file's outer structure.
class EventFile {
public:
  EventFile(TraceText& text, EventReader& reader,
            const std::function<void(std::string_view)>& on_ftrace)
      : text_{text}, reader_{reader}, on_ftrace_{on_ftrace} {}

  /// Files that were joined end to end are read in turn.
  void read() {
    while (const auto next = json_.peek()) {
      if (*next == '[' || (*next == '{' && starts_with_event())) {
        text_.consume(*next == '[' ? 1 : 0);
        has_list_ = true;
        read_list(on_event_);
      } else if (*next == '{' && starts_with_profile()) {
        if (const auto profile = json_.take_value())
          reader_.take_profile(*profile);
      } else if (*next == '{') {
        text_.consume(1);
        read_members([this](const std::string& key) { read_part(key); });
      } else {
        reader_.skip(json_.take_value().value_or(""));
      }
    }
  }

  [[nodiscard]] bool has_list() const { return has_list_; }
  [[nodiscard]] bool truncated() const { return unclosed_ || json_.truncated(); }

private:
  bool starts_with_event() {
    if (text_.position() < judged_until_)
      return false;
    const auto value = json_.peek_small_value();
    judged_until_ = text_.position() + (value.empty() ? JsonText::small_bytes : value.size());
    bool has_phase = false;
    parser_.parse_one(value, [&](const EventFields& event) { has_phase = !event.phase.empty(); });
    return has_phase;
  }

  /// V8 writes a profile's nodes first.
  bool starts_with_profile() {
    const auto rest = text_.rest().substr(0, 64);
    return trim(rest.substr(1)).starts_with(R"("nodes")");
  }

  /// The parser takes many events at once. What it leaves of them is cut out one by one.
  void read_list(const EventParser::Handler& handle) {
    while (const auto next = json_.peek()) {
      if (*next == ']')
        return text_.consume(1);
      if (text_.position() >= tried_until_) {
        const auto events = json_.peek_elements();
        tried_until_ = text_.position() + events.size();
        text_.consume(parser_.parse_many(events, handle));
      } else if (const auto event = json_.take_value();
                 event && *event != "{}" && !parser_.parse_one(*event, handle)) {
        reader_.skip(*event);
      }
    }
  }

  void read_members(const std::function<void(const std::string&)>& read_value) {
    while (const auto next = json_.peek()) {
      if (*next == '}')
        return text_.consume(1);
      const auto key = json_.take_value().value_or("");
      if (key.size() >= 2 && key.starts_with('"'))
        read_value(std::string{key.substr(1, key.size() - 2)});
      else if (!key.empty())
        reader_.skip(key);
    }
    unclosed_ = true;
  }

  void read_part(const std::string& key) {
    const auto next = json_.peek();
    if (next == '[' && (key == "traceEvents" || key == "samples")) {
      text_.consume(1);
      has_list_ = has_list_ || key == "traceEvents";
      read_list(key == "samples" ? on_sample_ : on_event_);
    } else if (next == '{' && key == "stackFrames") {
      text_.consume(1);
      read_members([this](const std::string& id) {
        if (const auto frame = json_.take_value())
          reader_.take_frame(id, *frame);
      });
    } else if (const auto value = json_.take_value(); value && key == "systemTraceEvents") {
      if (std::string_view lines; reader_.parse(*value).get(lines) == simdjson::SUCCESS)
        on_ftrace_(lines);
    }
  }

  TraceText& text_;
  EventReader& reader_;
  const std::function<void(std::string_view)>& on_ftrace_;
  JsonText json_{text_};
  EventParser parser_;
  EventParser::Handler on_event_ = [this](const EventFields& event) { reader_.take_event(event); };
  EventParser::Handler on_sample_ = [this](const EventFields& one) { reader_.take_sample(one); };
  // No text is looked ahead at twice, which would take quadratic time.
  std::uint64_t tried_until_ = 0;
  std::uint64_t judged_until_ = 0;
  bool has_list_ = false;
  bool unclosed_ = false;
};

} // namespace

bool read_trace_events(TraceText& text, CallLog& log,
                       const std::function<void(std::string_view)>& on_ftrace,
                       Diagnostics& diagnostics) {
  EventReader reader{text.name(), log, diagnostics};
  EventFile file{text, reader, on_ftrace};
  file.read();
  if (!reader.has_events() && file.truncated())
    throw Error{text.name() + " is cut short before its first event"};
  if (!reader.has_events() && (!file.has_list() || reader.has_skipped()))
    reader.refuse_json();
  reader.finish();
  return file.truncated();
}

} // namespace ergon::traces

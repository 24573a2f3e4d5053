#include <ergon/reporters/exports/trace_parts.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/json_text.hpp>

#include <fmt/format.h>

namespace ergon::exports {

namespace {

/// Counter tracks must belong to a process, and no real one has a pid this high.
constexpr int power_pid = 1 << 22;

class PowerTracks {
public:
  explicit PowerTracks(EventList& events) : events_{events} {}

  void add(const Frame& frame, bool shows_machine, std::int64_t from_ns) {
    layout_.update(frame, shows_machine);
    std::map<std::string, double> now;
    for (const auto& field : layout_.fields()) {
      if (field.shown != Shown::watts || !field.column->whole())
        continue;
      for (const auto row : layout_.rows())
        if (const auto watts = layout_.figure(field, row); watts.known())
          now[track_of(frame.rows()[row], field, watts)] += watts.value;
    }
    move_to(std::move(now), from_ns);
  }

  /// A track that has no figure any more falls to 0, since a counter cannot have a gap.
  void move_to(std::map<std::string, double> now, std::int64_t ts) {
    for (const auto& [track, watts] : latest_)
      if (watts != 0 && !now.contains(track))
        set(track, 0, ts);
    for (const auto& [track, watts] : now)
      if (const auto before = latest_.find(track);
          before == latest_.end() || before->second != watts)
        set(track, watts, ts);
    latest_ = std::move(now);
  }

private:
  /// Returns the part of an event between its time and its value.
  static std::string track_of(const Row& row, const Field& field, Figure watts) {
    auto name = row.kind <= Kind::idle ? '[' + row.name + ']' : public_name(row);
    if (row.kind == Kind::pid)
      name = "pid " + name;
    return fmt::format(R"(,"name":{},"args":{{{}:)", json_string(name),
                       json_string(fmt::format("{} ({})", field.name, watts.power_source())));
  }

  void set(const std::string& track, double watts, std::int64_t ts) {
    if (!std::exchange(named_, true))
      events_.start(fmt::format(
          R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":"Power"}}}})", power_pid));
    auto& text = events_.start(head_, ts);
    text.add(track);
    text.add_nine_decimals(watts);
    text.add("}}");
  }

  EventList& events_;
  std::string head_ = fmt::format(R"({{"ph":"C","pid":{},"ts":)", power_pid);
  Layout layout_;
  std::map<std::string, double> latest_;
  bool named_ = false;
};

} // namespace

void add_power_events(const recording::Reader& reader, recording::TimeRange range,
                      EventList& events) {
  PowerTracks tracks{events};
  std::int64_t end_ns = 0;
  recording::FrameReader frames{reader, range};
  while (const auto frame = frames.next()) {
    const auto& tick = frame->tick;
    const auto from_ns = std::max(tick.time_ns - tick.interval_ns, range.first_ns);
    const auto to_ns = std::min(tick.time_ns, range.last_ns);
    if (from_ns >= to_ns)
      continue;
    tracks.add(*frame, reader.description().about.shows_machine, from_ns);
    end_ns = to_ns;
  }
  tracks.move_to({}, end_ns);
}

} // namespace ergon::exports

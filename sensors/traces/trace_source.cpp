#include <ergon/sensors/traces/trace_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/traces/trace_reader.hpp>
#include <ergon/sensors/traces/trace_text.hpp>

namespace ergon {

class TraceSource::State {
public:
  explicit State(TraceSettings settings)
      : text_{std::move(settings)}, reader_{text_.name(), window_} {}

  std::optional<Frame> next(Diagnostics& diagnostics) {
    if (ready_.empty() && !ended_)
      refill(diagnostics);
    if (ready_.empty() && (frames_ > 0 || reader_.kind().empty()))
      return std::nullopt;
    return make_frame();
  }

  [[nodiscard]] std::string_view kind() const { return reader_.kind(); }

private:
  void refill(Diagnostics& diagnostics) {
    window_.forget_released();
    while (!window_.full() && !ended_) {
      const auto lines = text_.next();
      ended_ = lines.empty();
      reader_.read(lines, diagnostics);
    }
    ready_ = window_.release(ended_, diagnostics);
    if (ended_)
      judge(diagnostics);
  }

  void judge(Diagnostics& diagnostics) const {
    const auto& name = text_.name();
    if (text_.stopped())
      return;
    if (reader_.kind().empty())
      throw Error{name + (text_.broken() ? " is damaged, or cut short before its first event"
                                         : " holds no event in the text of ftrace, `trace-cmd "
                                           "report` or `perf script`")};
    if (reader_.truncated() || text_.broken()) {
      diagnostics.count(Anomaly::trace_truncated, 1);
      diagnostics.notice(name + " is cut short or damaged; all before that point was read");
    }
    if (!reader_.has_switches())
      diagnostics.notice(name + " has no sched_switch events, so it gives no thread states");
  }

  Frame make_frame() {
    constexpr std::size_t most_events = 32768;
    const auto events = ready_.first(std::min(ready_.size(), most_events));
    ready_ = ready_.subspan(events.size());
    if (frames_ == 0)
      end_ns_ = events.empty() ? reader_.first_ns() : events.front().ts;
    const auto begin_ns = std::exchange(end_ns_, events.empty() ? end_ns_ : events.back().ts);
    Frame frame;
    frame.tick = {.serial = ++frames_,
                  .time_ns = end_ns_,
                  .interval_ns = std::max<std::int64_t>(end_ns_ - begin_ns, 1),
                  .mergeable = false};
    frame.scheduling = {std::make_shared<const SchedBatch>(
        SchedBatch{begin_ns, end_ns_, std::vector(events.begin(), events.end()),
                   reader_.take_threads(), reader_.functions().all(), /*whole_machine=*/true})};
    return frame;
  }

  traces::TraceText text_;
  traces::EventWindow window_;
  traces::TraceReader reader_;
  std::span<const SchedEvent> ready_;
  std::uint64_t frames_ = 0;
  std::int64_t end_ns_ = 0;
  bool ended_ = false;
};

TraceSource::TraceSource(TraceSettings settings)
    : state_{std::make_unique<State>(std::move(settings))} {}

TraceSource::~TraceSource() = default;

std::optional<Frame> TraceSource::next(Diagnostics& diagnostics) {
  return state_->next(diagnostics);
}

std::string_view TraceSource::kind() const {
  return state_->kind();
}

} // namespace ergon

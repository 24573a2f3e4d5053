#include <ergon/sensors/traces/trace_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/call_traces/folded_stacks.hpp>
#include <ergon/sensors/call_traces/json_text.hpp>
#include <ergon/sensors/call_traces/trace_events.hpp>
#include <ergon/sensors/traces/trace_reader.hpp>
#include <ergon/sensors/traces/trace_text.hpp>

namespace ergon {

class TraceSource::State {
public:
  explicit State(TraceSettings settings) : text_{std::move(settings)} {}

  /// The scheduler's events come as they are read, and calls and samples after them.
  std::optional<Frame> next(Diagnostics& diagnostics) {
    if (!std::exchange(started_, true))
      start(diagnostics);
    if (ready_.empty() && !ended_)
      refill(diagnostics);
    if (kind().empty())
      return std::nullopt;
    const bool has_calls = log_.size() > 0 || reader_.kind().empty();
    if (!ready_.empty() || (frames_ == 0 && !has_calls))
      return next_scheduling();
    return has_calls ? next_calls(diagnostics) : std::nullopt;
  }

  [[nodiscard]] std::string_view kind() const { return kind_.empty() ? reader_.kind() : kind_; }

private:
  void start(Diagnostics& diagnostics) {
    constexpr std::size_t telling_bytes = 1 << 20;
    text_.fill_to(telling_bytes);
    if (traces::looks_like_json(text_.rest())) {
      kind_ = "trace-event";
      truncated_ = traces::read_trace_events(
          text_, log_, [&](std::string_view lines) { reader_.read(lines, diagnostics); },
          diagnostics);
    } else if (text_.rest().find('\n') == std::string_view::npos &&
               trim(text_.rest()).find('\r') != std::string_view::npos) {
      throw Error{text_.name() +
                  R"( ends its lines with CR alone; pipe it through `tr '\r' '\n'`)"};
    } else if (traces::looks_folded(text_.rest())) {
      kind_ = "folded";
      traces::read_folded(text_, log_, diagnostics);
    }
  }

  /// Even the viewer in a systrace page is shorter than this.
  [[nodiscard]] bool is_hopeless() const {
    constexpr std::uint64_t longest_preamble = 16 << 20;
    return text_.position() > longest_preamble && kind().empty() && !stacks_.has_samples();
  }

  void refill(Diagnostics& diagnostics) {
    window_.forget_released();
    while (!window_.full() && !ended_) {
      const auto lines = text_.next_lines();
      reader_.read(lines, diagnostics);
      ended_ = lines.empty() || is_hopeless();
    }
    ready_ = window_.release(ended_, diagnostics);
    if (!ended_)
      return;
    stacks_.finish(text_.name(), diagnostics);
    if (kind_.empty() && stacks_.has_samples())
      kind_ = "perf script";
    if (!text_.stopped())
      judge(diagnostics);
  }

  void judge(Diagnostics& diagnostics) const {
    const auto& name = text_.name();
    if (kind().empty())
      throw Error{name +
                  (text_.position() == 0 && !text_.broken() ? " is empty"
                   : text_.broken() && !is_hopeless()
                       ? " is damaged, or cut short before its first event"
                       : " holds no event in the text of ftrace, `trace-cmd report` or `perf "
                         "script`, and is neither trace-event JSON nor folded stacks")};
    if (truncated_ || reader_.truncated() || text_.broken()) {
      diagnostics.count(Anomaly::trace_truncated, 1);
      diagnostics.notice(name + " is cut short or damaged; all before that point was read");
    }
    if (!reader_.has_switches() && log_.size() == 0)
      diagnostics.notice(name +
                         (reader_.kind().empty()
                              ? " has no calls or samples"
                              : " has no sched_switch events, so it gives no thread states"));
  }

  Frame make_frame(std::int64_t begin_ns, std::int64_t end_ns) {
    Frame frame;
    frame.tick = {.serial = ++frames_,
                  .time_ns = end_ns,
                  .interval_ns = std::max<std::int64_t>(end_ns - begin_ns, 1),
                  .mergeable = false};
    return frame;
  }

  Frame next_scheduling() {
    constexpr std::size_t most_events = 32768;
    const auto events = ready_.first(std::min(ready_.size(), most_events));
    ready_ = ready_.subspan(events.size());
    if (frames_ == 0)
      end_ns_ = events.empty() ? reader_.first_ns() : events.front().ts;
    const auto begin_ns = std::exchange(end_ns_, events.empty() ? end_ns_ : events.back().ts);
    auto frame = make_frame(begin_ns, end_ns_);
    frame.scheduling = {std::make_shared<const SchedBatch>(
        SchedBatch{begin_ns, end_ns_, std::vector(events.begin(), events.end()),
                   reader_.take_threads(), reader_.functions().all(), /*whole_machine=*/true})};
    return frame;
  }

  std::optional<Frame> next_calls(Diagnostics& diagnostics) {
    text_.show_progress();
    const auto batch = log_.next(diagnostics);
    if (!batch)
      return std::nullopt;
    auto frame = make_frame(batch->begin_ns, batch->end_ns);
    frame.calls = {batch};
    return frame;
  }

  traces::TraceText text_;
  traces::EventWindow window_;
  traces::CallLog log_;
  traces::PerfStacks stacks_{log_};
  traces::TraceReader reader_{text_.name(), window_, stacks_};
  std::span<const SchedEvent> ready_;
  std::string_view kind_; ///< Empty where `reader_` knows it.
  std::uint64_t frames_ = 0;
  std::int64_t end_ns_ = 0;
  bool started_ = false;
  bool ended_ = false;
  bool truncated_ = false;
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

#include <ergon/reporters/recording/recorder.hpp>

#include <ergon/recording/calls/call_writer.hpp>
#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/recording/frames/tick_joiner.hpp>
#include <ergon/recording/threads/event_writer.hpp>
#include <ergon/reporters/recording/ticks_table.hpp>

namespace ergon {

namespace {

/// A recording under way.
class OpenRecording {
public:
  explicit OpenRecording(const RecorderSettings& settings)
      : writer_{settings.path, settings.force, settings.description},
        live_{!settings.description.imported} {
    if (live_ && !writer_.file().replaces())
      writer_.publish();
  }

  OpenRecording(const OpenRecording&) = delete;
  OpenRecording& operator=(const OpenRecording&) = delete;

  ~OpenRecording() {
    if (abandoned_)
      writer_.withdraw();
  }

  void add(const Frame& frame) {
    abandoned_ = false;
    for (const auto& batch : frame.scheduling)
      events_.add(*batch);
    for (const auto& batch : frame.calls)
      calls_.add(*batch);
    if (!live_)
      return;
    frames_.add(frame);
    add_tick(frame);
    // What is held back, with one more frame that is no longer than this, is under a second.
    constexpr std::int64_t most_uncommitted_ns = 400'000'000;
    uncommitted_ns_ += frame.tick.interval_ns;
    if (uncommitted_ns_ < most_uncommitted_ns)
      return;
    uncommitted_ns_ = 0;
    end_blocks();
    writer_.file().published() ? writer_.commit() : writer_.publish();
  }

  void finish(const Summary& summary) {
    abandoned_ = false;
    end_blocks();
    writer_.finish(summary.anomalies);
  }

private:
  void add_tick(const Frame& frame) {
    if (writer_.description().tick_ns == 0)
      return ticks_.add(frame, true);
    const auto tick = joiner_.add(frame);
    ticks_.add(tick, joiner_.complete());
  }

  void end_blocks() {
    frames_.flush();
    events_.flush();
    calls_.flush();
  }

  recording::Writer writer_;
  bool live_;
  recording::FrameWriter frames_{writer_};
  recording::EventWriter events_{writer_};
  recording::CallWriter calls_{writer_};
  recording::TickJoiner joiner_{writer_.description().tick_ns};
  TicksTable ticks_{writer_};
  std::int64_t uncommitted_ns_ = 0;
  bool abandoned_ = true; ///< Nothing has come, as when the command to record does not exist.
};

class Recorder : public Reporter {
public:
  explicit Recorder(RecorderSettings settings) : settings_{std::move(settings)} {}

  void start(const About& about) override {
    settings_.description.about = about;
    recording_.emplace(settings_);
  }

  void report(const Frame& frame) override {
    or_stop([&] { recording_->add(frame); });
  }

  void finish(const Summary& summary) override {
    or_stop([&] { recording_->finish(summary); });
  }

private:
  /// Every failure is fatal, since a restart would replace what has been recorded.
  void or_stop(const std::function<void()>& write) {
    try {
      write();
    } catch (const std::exception& error) {
      recording_.reset();
      if (settings_.on_failure)
        settings_.on_failure(error.what());
      throw FatalError{error.what()};
    }
  }

  RecorderSettings settings_;
  std::optional<OpenRecording> recording_;
};

} // namespace

Recipe<Reporter> recorder(RecorderSettings settings) {
  return {"the recording",
          [settings = std::move(settings)] { return std::make_unique<Recorder>(settings); }};
}

} // namespace ergon

#include <ergon/actors/recordings/replay_input.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/reporters/recording/long_ticks.hpp>

#include <algorithm>
#include <poll.h>

namespace ergon {

class ReplayInput::Recorded {
public:
  explicit Recorded(const ReplaySettings& settings)
      : reader{settings.inputs.front()}, stop_{settings.stop} {
    if (!reader.extent(recording::streams::frames))
      throw Error{"there is no tick to replay in " + reader.name() +
                  (reader.description().imported ? ", which is an imported trace" : "")};
  }

  std::optional<Frame> next(Diagnostics& diagnostics) {
    if (!std::exchange(started_, true))
      pass_on_losses(diagnostics);
    pollfd stop{stop_, POLLIN};
    const auto frame = ::poll(&stop, 1, 0) > 0 ? std::nullopt : frames_.next();
    return frame ? std::optional{recording::readings_of(*frame, rows_)} : std::nullopt;
  }

  const recording::Reader reader;

private:
  /// What the recording lacks, its replay lacks too.
  void pass_on_losses(Diagnostics& diagnostics) const {
    const auto counts = recording::read_stats(reader.database());
    for (std::size_t anomaly = 0; anomaly < counts.size(); ++anomaly)
      if (anomaly_table[anomaly].severity != Severity::info)
        diagnostics.count(static_cast<Anomaly>(anomaly), counts[anomaly]);
  }

  int stop_;
  recording::FrameReader frames_{reader};
  RowsPtr rows_;
  bool started_ = false;
};

ReplayInput::ReplayInput(const ReplaySettings& settings) {
  const auto is_recording = [](const std::string& input) {
    return input != "-" && recording::is_sqlite_file(input);
  };
  if (std::ranges::none_of(settings.inputs, is_recording))
    text_.emplace(settings);
  else if (settings.inputs.size() == 1)
    recorded_ = std::make_unique<Recorded>(settings);
  else
    throw UsageError{"a recording must be the only input"};
}

ReplayInput::~ReplayInput() = default;

std::optional<Frame> ReplayInput::next(Diagnostics& diagnostics) {
  return text_ ? text_->next(diagnostics) : recorded_->next(diagnostics);
}

bool ReplayInput::guest() const {
  return text_ ? text_->guest() : machine()->guest;
}

const Machine* ReplayInput::machine() const {
  return text_ ? nullptr : &recorded_->reader.description().machine;
}

void ReplayInput::keep_ticks(std::vector<Recipe<Reporter>>& reporters) const {
  if (text_)
    return;
  for (auto& reporter : reporters)
    reporter = in_ticks_of(recorded_->reader.description().tick_ns, std::move(reporter));
}

} // namespace ergon

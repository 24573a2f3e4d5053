#include <ergon/sensors/replay/replay_source.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/input.hpp>
#include <ergon/sensors/replay/tick_window.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::replay {

namespace {

std::unique_ptr<Input> open_inputs(const ReplaySettings& settings, Intake& intake) {
  const auto& inputs = settings.inputs;
  if (inputs.empty())
    throw UsageError{"name a file to replay, - for standard input, or listen:PORT"};
  if (std::ranges::count(inputs, "-") > 1)
    throw UsageError{"standard input can be replayed only once"};
  if (std::ranges::none_of(inputs,
                           [](const auto& input) { return input.starts_with(listen_prefix); }))
    return open_files(settings, intake);
  if (inputs.size() > 1)
    throw UsageError{"listen:PORT must be the only input"};
  return open_listener(std::string_view{inputs[0]}.substr(listen_prefix.size()), settings.stop,
                       intake);
}

} // namespace

} // namespace ergon::replay

namespace ergon {

using namespace replay;

class ReplaySource::State {
public:
  explicit State(const ReplaySettings& settings)
      : intake{SensorChoice{settings.sensor}, settings.per_core},
        input{open_inputs(settings, intake)},
        names_{printable(fmt::format("{}", fmt::join(settings.inputs, ", ")))},
        stop_{settings.stop} {}

  std::optional<Frame> next(Diagnostics& diagnostics) {
    while (!ended_ && !has_whole_tick())
      read(diagnostics);
    intake.sensors.check_single();
    if (window_.ticks().empty()) {
      check_any_tick();
      return std::nullopt;
    }
    std::optional<Frame> frame{std::in_place};
    frame->tick.serial = ++frames_made_;
    frame->tick.time_ns = window_.ticks().front().time_ns;
    frame->set_rows(window_.place_rows());
    maker_->fill(window_, *frame, diagnostics);
    window_.drop_oldest();
    return frame;
  }

  Intake intake;
  const std::unique_ptr<Input> input;

private:
  [[nodiscard]] bool has_whole_tick() const {
    return window_.ticks().size() > ticks_held_ || window_.full();
  }

  void read(Diagnostics& diagnostics) {
    const auto arrival = input->next(record_, diagnostics);
    ended_ = arrival == Arrival::end;
    ticks_held_ = arrival == Arrival::hangup ? 0 : 1;
    if (arrival != Arrival::record)
      return;
    ticks_held_ = input->window_ticks();
    if (record_.origin != origin_)
      start();
    if (origin_ == Origin::hwpc)
      set_kind_by_name();
    if (origin_ == Origin::hwpc && record_.target == hwpc_other)
      return;
    maker_->prepare(record_);
    if (window_.add(record_))
      return;
    diagnostics.count(Anomaly::input_records_late, 1);
    if (!std::exchange(told_of_late_, true))
      diagnostics.notice(
          fmt::format("skipping records that come more than {} ticks late; sort the input by time",
                      ticks_held_));
  }

  void start() {
    if (maker_)
      throw Error{"HWPC reports and Ergon's own rows cannot be replayed together"};
    origin_ = record_.origin;
    maker_ = origin_ == Origin::hwpc ? make_hwpc_frames(intake) : make_own_frames(intake);
  }

  void set_kind_by_name() {
    // Early sensors call the machine "system", which later ones leave free for a container.
    if (machine_name_.empty() && (record_.target == hwpc_machine || record_.target == "system"))
      machine_name_ = record_.target;
    if (record_.target == hwpc_machine ||
        (!machine_name_.empty() && record_.target == machine_name_))
      record_.kind = Kind::machine;
    else if (record_.target.starts_with('/'))
      record_.kind = Kind::cgroup;
  }

  void check_any_tick() const {
    pollfd stop{stop_, POLLIN};
    intake.sensors.check_found();
    if (frames_made_ == 0 && ::poll(&stop, 1, 0) <= 0)
      throw Error{fmt::format("there is no tick to replay in {}",
                              names_ == "-" ? "standard input" : names_)};
  }

  std::string names_;
  int stop_;
  Record record_;
  TickWindow window_;
  Origin origin_ = Origin::none;
  std::unique_ptr<FrameMaker> maker_;
  std::string machine_name_;
  std::size_t ticks_held_ = 0;
  std::uint64_t frames_made_ = 0;
  bool ended_ = false;
  bool told_of_late_ = false;
};

ReplaySource::ReplaySource(const ReplaySettings& settings)
    : state_{std::make_unique<State>(settings)} {}

ReplaySource::~ReplaySource() = default;

std::optional<Frame> ReplaySource::next(Diagnostics& diagnostics) {
  return state_->next(diagnostics);
}

int ReplaySource::port() const {
  return state_->input->port();
}

const std::string& ReplaySource::sensor() const {
  return state_->intake.sensors.name();
}

bool ReplaySource::guest() const {
  return state_->intake.guest;
}

} // namespace ergon

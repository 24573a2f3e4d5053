#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/experiments/live_calibration.hpp>
#include <ergon/app/experiments/pause.hpp>
#include <ergon/app/experiments/whole_file.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>

#include <csignal>
#include <fmt/format.h>

namespace ergon::app {

namespace {

class CalibrationFeed : public Reporter {
public:
  explicit CalibrationFeed(Calibrator& calibrator) : calibrator_{calibrator} {}
  void report(const Frame& frame) override { calibrator_.add(frame); }

private:
  Calibrator& calibrator_;
};

void describe_calibrate(Options& options) {
  options.add("Input",
              {{"duration,d", "TIME", "without an INPUT: how long to run the loads, from 3s (2m)"},
               {"sensor", "NAME", "take this host's reports, where an INPUT has several"}});
  describe_file_options(options, "the model");
  describe_machine_options(options);
}

int sample_recordings(Calibrator& calibrator, const Arguments& arguments, Signals& signals) {
  if (arguments.has("duration"))
    throw UsageError{"--duration is for a live calibration; a recording is read to its end"};
  bool endless = false;
  for (const auto& input : arguments.operands()) {
    std::error_code error;
    if (std::filesystem::equivalent(input, *arguments.text("output"), error))
      throw UsageError{"the model would replace the input " + printable(input)};
    endless = endless || input.starts_with("listen:");
  }
  const auto feed = [&calibrator] { return std::make_unique<CalibrationFeed>(calibrator); };
  Meter{meter_settings(arguments)}.replay(
      {.inputs = arguments.operands(),
       .sensor = arguments.text("sensor").value_or(""),
       .stop = signals.descriptor()},
      {.power = {.off = true}, .reporters = {{"the calibration", feed}}, .on_notice = say});
  // A signal is the only end that a listener has.
  return endless ? 0 : pause_for({}, signals);
}

int sample_live(Calibrator& calibrator, const Arguments& arguments, Signals& signals) {
  const auto duration = arguments.duration("duration").value_or(std::chrono::minutes{2});
  if (duration < std::chrono::seconds{3})
    throw UsageError{"--duration must be at least 3s, to give enough samples for a fit"};
  return sample_under_loads(calibrator, meter_settings(arguments), duration, signals);
}

std::string error_table(const std::vector<HeldOutError>& errors) {
  constexpr auto line = "{:<8}{:>8}{:>12}{:>12}{:>13}{:>26}\n";
  auto text = "Error on data left out of the fit:\n" +
              fmt::format(line, "device", "samples", "mean power", "mean error", "worst error",
                          "mean error of a constant");
  const auto watts = [](double value) { return readable_amount(value, "W"); };
  for (const auto& error : errors)
    text += fmt::format(line, error.device, error.samples, watts(error.mean_watts),
                        watts(error.mean_error_watts), watts(error.worst_error_watts),
                        watts(error.constant_error_watts));
  return text;
}

int run_calibrate(const Arguments& arguments) {
  if (!arguments.has("output"))
    throw UsageError{"say where the model goes, as in `ergon calibrate -o model.json`"};
  WholeFile file{arguments, STDOUT_FILENO};
  Signals signals{SIGINT, SIGTERM, SIGHUP};
  Calibrator calibrator;
  const auto sample = arguments.operands().empty() ? sample_live : sample_recordings;
  if (const int signal = sample(calibrator, arguments, signals)) {
    say("interrupted, so no model is written");
    return 128 + signal;
  }
  const auto [model, errors] = calibrator.fit();
  file.write(to_text(model));
  const auto path = printable(*arguments.text("output"));
  const bool model_on_stdout = path == "-" || path == "/dev/stdout";
  fmt::print(model_on_stdout ? stderr : stdout, "{}", error_table(errors));
  if (!model_on_stdout)
    fmt::print("Wrote {0}. Use it with --model {0}\n", path);
  if (errors[0].mean_error_watts > 0.8 * errors[0].constant_error_watts)
    say("this model is hardly better than a constant; check that the meter follows this machine "
        "without delay, and calibrate for longer");
  return 0;
}

} // namespace

Command calibrate_command() {
  return {"calibrate",
          "[INPUT...] -o MODEL",
          "fit a power model to a meter, under built-in loads or from a recording",
          "  ergon calibrate -o server.json\n"
          "  ergon calibrate --meter wall=file:/run/watts -d 10m -o server.json\n"
          "  ergon calibrate reports.jsonl -o server.json\n"
          "  ergon monitor firefox --model server.json\n",
          describe_calibrate,
          run_calibrate};
}

} // namespace ergon::app

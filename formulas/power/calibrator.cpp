#include <ergon/formulas/power/calibrator.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/formulas/learning/regression.hpp>
#include <ergon/formulas/power/energy.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

constexpr std::size_t fewest_samples = 20;
constexpr std::size_t held_out_blocks = 10;

/// The signals that most samples have.
Signals usual_signals(std::span<const PowerSample> samples) {
  Signals usual;
  for (std::size_t signal = 0; signal < usual.size(); ++signal) {
    const auto has = [signal](const PowerSample& sample) { return sample.load.known[signal]; };
    usual[signal] = 2 * std::ranges::count_if(samples, has) > std::ssize(samples);
  }
  return usual;
}

/// Whether the 95th percentile of a measure exceeds the 5th by a fraction of itself.
template <class Measure>
bool varies_by(double fraction, std::span<const PowerSample> samples, Measure measure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), measure);
  std::ranges::sort(values);
  const auto tail = values.size() / 20;
  return values[tail] < (1 - fraction) * values[values.size() - 1 - tail];
}

/// Says why no model can be fitted, or nothing if one can.
std::string obstacle(std::span<const PowerSample> samples, Signals uses, bool must_vary) {
  if (!tells_activity(uses))
    return "the readings come without the machine's CPU time or cycles; record them with --all";
  if (samples.size() < fewest_samples)
    return fmt::format("there are {} usable samples, and a fit needs {}; record for longer",
                       samples.size(), fewest_samples);
  if (!varies_by(0.25, samples,
                 [uses](const PowerSample& s) { return s.load.seen_as(uses).busy(); }))
    return "the load hardly varies, so idle power cannot be told from the cost of work; record "
           "the machine both at rest and busy";
  if (must_vary && !varies_by(0.01, samples, [](const PowerSample& s) { return s.watts; }))
    return "the meter's reading hardly varies although the load does; check that it measures this "
           "machine";
  return {};
}

/// Fits all samples but those from `first` up to `last`.
Weights fit_without(std::span<const PowerSample> samples, Signals uses, std::size_t first,
                    std::size_t last) {
  Regression regression{uses, INFINITY};
  for (std::size_t i = 0; i < samples.size(); ++i)
    if (i < first || i >= last)
      regression.add(samples[i]);
  return regression.fit();
}

double total_watts(std::span<const PowerSample> samples) {
  double total = 0;
  for (const auto& sample : samples)
    total += sample.watts;
  return total;
}

/// Predicts each stretch of time from the others. Neighbouring ticks are nearly copies, so leaving
/// out single ticks would flatter the model.
HeldOutError held_out_error(std::string_view device, std::span<const PowerSample> samples,
                            Signals uses) {
  const auto count = static_cast<double>(samples.size());
  const double total = total_watts(samples);
  HeldOutError error{std::string{device}, samples.size(), total / count};
  for (std::size_t block = 0; block < held_out_blocks; ++block) {
    const auto first = samples.size() * block / held_out_blocks;
    const auto last = samples.size() * (block + 1) / held_out_blocks;
    const auto left_out = samples.subspan(first, last - first);
    const auto weights = fit_without(samples, uses, first, last);
    const double constant =
        (total - total_watts(left_out)) / static_cast<double>(samples.size() - left_out.size());
    for (const auto& [load, watts] : left_out) {
      const double miss = std::abs(std::min(weights.watts(load), weights.max_watts) - watts);
      error.mean_error_watts += miss / count;
      error.worst_error_watts = std::max(error.worst_error_watts, miss);
      error.constant_error_watts += std::abs(constant - watts) / count;
    }
  }
  return error;
}

} // namespace

Needs Calibrator::needs(bool hardware_counters) {
  return needs_of(hardware_counters ? all_signals : ~counter_signals);
}

void Calibrator::Device::keep(const PowerSample& sample) {
  constexpr std::size_t most_samples = 16384;
  if (seen++ % stride != 0)
    return;
  if (samples.size() == most_samples) {
    for (std::size_t i = 0; i < most_samples / 2; ++i)
      samples[i] = samples[2 * i];
    samples.resize(most_samples / 2);
    stride *= 2;
  }
  samples.push_back(sample);
}

void Calibrator::add(const Frame& frame) {
  if (frame.tick.interval_ns <= 0)
    return;
  activity_.read(frame);
  const auto load = activity_.load(machine_row);
  for (std::size_t i = 0; i < devices_.size(); ++i)
    if (const double joules = read_joules(frame, reading_name(learnable_devices[i])); joules >= 0)
      if (const auto sample = devices_[i].pool.add(load, joules, frame.tick.seconds()))
        devices_[i].keep(*sample);
}

Calibration Calibrator::fit() const {
  Calibration result{.model = {.formula = "learned"}};
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    auto samples = devices_[i].samples;
    if (samples.empty())
      continue;
    const auto device = learnable_devices[i];
    const auto uses = usual_signals(samples);
    std::erase_if(samples, [uses](const PowerSample& sample) { return !sample.load.covers(uses); });
    const bool main = result.errors.empty();
    if (const auto cause = obstacle(samples, uses, main); cause.empty()) {
      result.model.learned[std::string{device}] = fit_without(samples, uses, 0, 0);
      result.errors.push_back(held_out_error(device, samples, uses));
    } else if (main) {
      throw Error{fmt::format("cannot fit a model of {} power: {}", device, cause)};
    }
  }
  if (result.errors.empty())
    throw Error{"cannot fit a model without a meter's readings, and there were none: give --meter "
                "package=SOURCE or a recording with RAPL readings, or see `ergon doctor`"};
  const auto& error = result.errors.front();
  result.model.description = fmt::format(
      "Fitted to {} samples. Mean error of {} power on those left out: {:.3g} W, of {:.3g} W.",
      error.samples, error.device, error.mean_error_watts, error.mean_watts);
  return result;
}

} // namespace ergon

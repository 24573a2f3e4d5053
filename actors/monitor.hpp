#pragma once

#include <ergon/bus/pc_report.hpp>
#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/formulas/aggregate.hpp>

#include <chrono>
#include <exception>

namespace ergon {

struct Plan;

/// A running measurement, made by Meter. Destroying it stops it.
///
/// Any thread may call any method. Those that wait for the monitor (`tick`, `feed`, `detach`,
/// `stop` and the destructor) are not for reporters and callbacks, which use `request_stop`.
class Monitor {
public:
  /// Identifies something attached, for `detach`.
  enum class Attachment : std::uint64_t {};

  /// Starts the sensors and takes the baseline. Throws what a sensor throws.
  explicit Monitor(Plan plan);
  Monitor(Monitor&& other) noexcept;
  Monitor& operator=(Monitor&& other) noexcept;
  ~Monitor();

  [[nodiscard]] MonitorId id() const;
  [[nodiscard]] const About& about() const;

  /// Ticks at this period from now on. Zero leaves only custom ticks.
  void every(std::chrono::nanoseconds period);

  /// Reduces each tick's targets to one more row from now on. An empty aggregator ends that.
  void aggregate(Aggregator aggregator);

  /// Takes a reading now, and returns when the sensors have read. `data` arrives in the frame's
  /// tick. Custom ticks never merge: this waits if the reporters are far behind.
  void tick(std::any data = {});

  /// Sends a frame of recorded readings through the formulas. It too waits rather than merges.
  void feed(Frame frame);

  Attachment attach(Recipe<Reporter> reporter);
  Attachment on_frame(std::function<void(const Frame&)> callback);
  Attachment on_counters(const Target& target, std::function<void(const PCReport&)> callback);

  /// Lets what was attached finish its queue, and then calls it no more.
  void detach(Attachment attachment);

  /// Where code outside the monitor, such as the reader of a replay, reports on its behalf.
  [[nodiscard]] Diagnostics& diagnostics();

  /// Begins to stop, and returns at once.
  void request_stop();

  /// Takes a last reading, waits until every reporter has finished, and returns the totals. Later
  /// calls return the same.
  Summary stop();

  /// Stops with no last report and no summary, when what was to be measured never happened.
  void abandon();

  /// The FatalError that ended the monitor, if one did.
  [[nodiscard]] std::exception_ptr failure() const;

private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

} // namespace ergon

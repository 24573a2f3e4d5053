#pragma once

#include <ergon/sensors/probe/arena_reader.hpp>
#include <ergon/sensors/probe/arena_server.hpp>

namespace ergon {

/// Drains the probe on a thread of its own, and puts each tick's calls in its frame.
///
/// It drops nothing. When it holds many events it asks for a tick ahead of time, and when too many
/// are still on their way to the reporters it has the program wait.
class CallCollector {
public:
  explicit CallCollector(const CallSettings& settings);
  CallCollector(const CallCollector&) = delete;
  CallCollector& operator=(const CallCollector&) = delete;
  ~CallCollector() { close(); }

  [[nodiscard]] const std::string& address() const { return server_.address(); }

  /// `diagnostics` is used until `stop`, on any thread.
  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics,
             std::function<void()> hurry);
  void fill(Frame& frame);
  void stop(MonitorId monitor);

private:
  void work();
  [[nodiscard]] bool collect();
  void close();
  void place_threads(CallBatch& batch) const;
  void explain_result();

  ArenaServer server_;
  std::optional<MonitorId> monitor_;
  Diagnostics* diagnostics_ = nullptr;
  std::function<void()> hurry_;

  std::mutex mutex_;
  ArenaReader reader_;
  bool hurried_ = false;
  std::int64_t flowing_ns_ = 0; ///< When the pipeline last had room.

  RowsPtr usual_rows_;     ///< Those of the program that was started.
  bool scheduled_ = false; ///< Frames have the scheduler's events.
  std::optional<Worker> worker_;
};

} // namespace ergon

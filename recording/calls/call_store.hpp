#pragma once

#include <ergon/formulas/calls/call_names.hpp>
#include <ergon/recording/calls/call_codec.hpp>
#include <ergon/recording/file/reader.hpp>

#include <map>
#include <stop_token>

namespace ergon::recording {

/// Where some of a thread's events are. Its time begins at the thread's last event before it,
/// unless no call was open.
struct CallBlock {
  std::int64_t id = 0;
  TimeRange range;
  std::size_t least_depth = 0; ///< So many calls stay open all through it.
  std::size_t last_depth = 0;
  std::int64_t events = 0;
};

/// A leaf of the tree of processes and threads.
struct CallThread {
  int pid = 0; ///< Its parent in that tree, and the key of its symbols at any time.
  int tid = 0;
  std::string name; ///< Empty if unknown.
  std::vector<Row> targets;
  std::vector<CallBlock> blocks; ///< In order of time. None if it has no exact calls.
};

/// A root of that tree.
struct CallProcess {
  int pid = 0;
  std::string name; ///< That of the thread whose tid is the pid. Empty if unknown.
  std::vector<const CallThread*> threads;
};

/// Takes the threads that match all that is given.
struct ThreadChoice {
  std::optional<int> pid;
  std::optional<int> tid;
  std::optional<std::string> name;

  [[nodiscard]] bool all() const { return !pid && !tid && !name; }
  [[nodiscard]] bool takes(const CallThread& thread) const {
    return pid.value_or(thread.pid) == thread.pid && tid.value_or(thread.tid) == thread.tid &&
           (!name || *name == thread.name);
  }
};

/// Thrown by a search or a profile whose stop token was triggered.
class Cancelled : public Error {
public:
  Cancelled() : Error{"the query was cancelled"} {}
};

/// A recording's calls and samples: their names, their threads and where their blocks are. It is
/// empty for a recording that has none. CallSearch, SampleSearch and `call_tree` read through it.
class CallStore {
public:
  explicit CallStore(const Reader& reader);
  CallStore(const CallStore&) = delete;
  CallStore& operator=(const CallStore&) = delete;

  [[nodiscard]] const Reader& reader() const { return reader_; }
  [[nodiscard]] const CallNames& names() const { return names_; }

  /// A recording is of one host, so its name identifies the host of every call stack.
  [[nodiscard]] const std::string& host() const { return reader_.name(); }

  [[nodiscard]] bool has_calls() const { return calls_extent_.has_value(); }
  [[nodiscard]] bool has_samples() const { return samples_extent_.has_value(); }

  /// Whether all calls come with their thread's CPU clock.
  [[nodiscard]] bool has_cpu_clock() const { return has_calls() && !lacks_cpu_clock_; }

  /// The time of the calls, the samples and the ticks, if there is a call or a sample. Calls that
  /// never closed last to its end.
  [[nodiscard]] std::optional<TimeRange> extent() const { return extent_; }

  /// Every thread that has calls or that the recording names, by pid and tid.
  [[nodiscard]] const std::vector<CallThread>& threads() const { return threads_; }
  [[nodiscard]] const CallThread* find_thread(int pid, int tid) const;

  [[nodiscard]] bool takes(const ThreadChoice& choice, const Sample& sample) const;

  /// The tree of the processes and threads that have exact calls.
  [[nodiscard]] std::vector<CallProcess> processes() const;

  void read_head(const CallBlock& block, CallBlockHead& head) const;

  /// Fills `events`, and `cpu_ns` with a clock that is 0 at the block's start.
  void read_events(const CallBlock& block, ThreadCalls& calls) const;

private:
  using ThreadMap = std::map<std::pair<int, int>, CallThread>;

  void read_names();
  void read_blocks(ThreadMap& threads);
  void read_threads(ThreadMap& threads) const;
  [[nodiscard]] std::string_view unpack(std::optional<Statement>& column, std::int64_t id) const;

  const Reader& reader_;
  CallNames names_;
  std::vector<CallThread> threads_;
  std::optional<TimeRange> calls_extent_;
  std::optional<TimeRange> samples_extent_;
  std::optional<TimeRange> extent_;
  bool lacks_cpu_clock_ = false;
  mutable std::optional<Statement> heads_;
  mutable std::optional<Statement> events_;
  mutable std::string bytes_;
};

} // namespace ergon::recording

#pragma once

#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/recording/file/reader.hpp>

#include <functional>

namespace ergon::recording {

/// A recording's scheduler events, in segments: a saved state, and the events up to the next.
class Segments {
public:
  explicit Segments(const Reader& reader);

  [[nodiscard]] const Reader& reader() const { return reader_; }
  [[nodiscard]] std::size_t size() const { return ids_.size(); }
  [[nodiscard]] std::int64_t start_ns(std::size_t segment) const { return starts_ns_[segment]; }

  /// Returns the last segment before which every event is earlier than this.
  [[nodiscard]] std::size_t before(std::int64_t ns) const;

  /// Returns the rows that were pending at a segment's start.
  [[nodiscard]] std::vector<StateRow> pending_at(std::size_t segment) const;

  /// Returns the blocks of events from one segment up to another, which is left out.
  [[nodiscard]] Blocks events(std::size_t first, std::size_t end) const;

  /// Decodes the next of those blocks into `events`. Returns false if there is none.
  bool read(Blocks& blocks, std::vector<SchedEvent>& events) const;

private:
  const Reader& reader_;
  std::vector<std::int64_t> ids_;
  std::vector<std::int64_t> starts_ns_;
};

/// Finds the rows that start in a range, each with its true end, however much later that is.
class StateSearch {
public:
  struct Filter {
    TimeRange starts;
    std::optional<int> tid;

    [[nodiscard]] bool takes(const StateRow& row) const {
      return starts.holds(row.ts) && (!tid || row.tid == *tid);
    }
  };

  StateSearch(const Segments& segments, Filter filter);

  /// Returns some more rows, which last until the next call, or none at the end. Each thread's come
  /// in order of time.
  [[nodiscard]] std::span<const StateRow> next();

private:
  void step();
  void enter_segment();
  [[nodiscard]] std::ptrdiff_t wanted_at(std::size_t segment) const;

  const Segments& segments_;
  Filter filter_;
  std::size_t segment_;
  std::optional<Blocks> blocks_; ///< None between segments.
  std::optional<ThreadTracker> tracker_;
  std::vector<SchedEvent> events_;
  std::vector<StateRow> rows_;
};

/// Runs the tracker forward through a recording, as far as it is told to at each step.
class StatePlayer {
public:
  using Take = std::function<void(std::span<const StateRow>)>;

  /// Starts at or before `from_ns`.
  StatePlayer(const Segments& segments, std::int64_t from_ns);

  /// Hands `take` the rows that the events up to and including `ns` make final.
  void play_until(std::int64_t ns, const Take& take);

  [[nodiscard]] std::vector<StateRow> pending() const { return tracker_.pending(); }

private:
  const Segments& segments_;
  ThreadTracker tracker_;
  std::optional<Blocks> blocks_; ///< None after the last.
  std::vector<SchedEvent> events_;
  std::span<const SchedEvent> unplayed_;
  std::vector<StateRow> rows_;
};

} // namespace ergon::recording

#pragma once

#include <ergon/sensors/replay/record.hpp>

#include <deque>
#include <unordered_map>

namespace ergon::replay {

/// The two times of one HWPC group on one CPU, as last reported.
struct Timer {
  std::int64_t time_ns = -1;
  double enabled_ns = 0;
  double running_ns = 0;
};

/// A row that the input has named, and what is remembered of it from tick to tick.
struct Subject {
  Row row;
  std::uint64_t serial = 0;    ///< Counts subjects in the order in which they first came.
  std::size_t entries = 0;     ///< How many of its entries are in the window.
  std::uint64_t last_tick = 0; ///< The number of the latest tick that had it and has left.
  std::size_t position = 0;    ///< Its row in that tick's frame.
  std::vector<Timer> timers;
};

struct Entry {
  Subject* subject;
  Sample sample;
};

/// All that the records of one moment say.
struct PendingTick {
  std::int64_t time_ns = 0;
  std::int64_t interval_ns = 0; ///< Zero unless Ergon wrote the records.
  std::vector<Entry> entries;
  std::vector<Value> values;

  [[nodiscard]] std::span<const Value> values_of(const Entry& entry) const {
    return {values.data() + entry.sample.first_value, values.data() + entry.sample.end_value};
  }
};

/// Gathers records into ticks, and keeps those in order of time until they are taken.
class TickWindow {
public:
  /// Returns false if the record's tick has been taken. Throws an Error past the limits.
  bool add(const Record& record);

  /// The oldest is first.
  [[nodiscard]] const std::deque<PendingTick>& ticks() const { return ticks_; }

  /// Whether the ticks hold so much that the oldest should be taken, however few they are.
  [[nodiscard]] bool full() const;

  /// Returns the rows of the oldest tick's frame, and sets the position of each of its subjects.
  /// Targets are in the order in which the input first named them.
  const RowsPtr& place_rows();

  void drop_oldest();

private:
  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const {
      return std::hash<std::string_view>{}(name);
    }
  };

  PendingTick& tick_at(std::int64_t time_ns);
  Subject& subject_of(const Record& record);
  void forget_absent();

  std::deque<PendingTick> ticks_;
  PendingTick spare_; ///< Keeps the memory of the tick dropped last.
  std::int64_t taken_ns_ = -1;
  std::uint64_t ticks_taken_ = 0;
  std::size_t items_ = 0;

  std::unordered_map<std::string, Subject, NameHash, std::equal_to<>> subjects_;
  std::string key_;
  std::uint64_t subjects_made_ = 0;
  std::size_t subjects_kept_ = 0;

  std::vector<Subject*> present_;
  std::vector<std::uint64_t> row_serials_;
  RowsPtr rows_ = make_rows();
};

/// Makes the frames of one kind of input.
class FrameMaker {
public:
  virtual ~FrameMaker() = default;

  /// Sees each record before it enters the window.
  virtual void prepare(Record& /*record*/) {}

  /// Fills a frame that has its rows and time from the window's oldest tick.
  virtual void fill(const TickWindow& window, Frame& frame, Diagnostics& diagnostics) = 0;

protected:
  /// A sensor that reconnects sends its last report again, and files can overlap.
  void count_repeat(Diagnostics& diagnostics) {
    diagnostics.count(Anomaly::input_records_skipped, 1);
    if (!std::exchange(told_of_repeats_, true))
      diagnostics.notice("skipping records that repeat an earlier one's time and target");
  }

private:
  bool told_of_repeats_ = false;
};

[[nodiscard]] std::unique_ptr<FrameMaker> make_hwpc_frames(const Intake& intake);
[[nodiscard]] std::unique_ptr<FrameMaker> make_own_frames(const Intake& intake);

} // namespace ergon::replay

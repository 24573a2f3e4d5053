#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/reporters/recording/recorder.hpp>
#include <ergon/reporters/reports/query_csv.hpp>
#include <ergon/tests/support/support.hpp>

namespace ergon::test {

inline constexpr std::int64_t second_ns = 1'000'000'000;

/// A frame that ends at `end_ns`, in which the applications "a" and "b" used these joules.
inline Frame frame_of(std::int64_t end_ns, std::int64_t interval_ns, double a, double b) {
  static const auto rows = make_rows({{Kind::app, "a"}, {Kind::app, "b"}});
  static const auto joules = make_column({Section::field, "joules", "J"});
  Frame frame;
  frame.tick = {.time_ns = end_ns, .interval_ns = interval_ns};
  frame.set_rows(rows);
  const auto figures = frame.add(joules);
  figures[first_target_row] = {a, Mark::attributed};
  figures[first_target_row + 1] = {b, Mark::attributed};
  return frame;
}

inline Frame with_batch(Frame frame, SchedBatch batch) {
  batch.begin_ns = frame.tick.time_ns - frame.tick.interval_ns;
  batch.end_ns = frame.tick.time_ns;
  frame.scheduling = {std::make_shared<const SchedBatch>(std::move(batch))};
  return frame;
}

/// A recording in a folder of its own.
struct Recorded {
  Scratch folder;
  std::filesystem::path path = folder.path() / "a b?%.ergon";

  [[nodiscard]] std::unique_ptr<Reporter> start(recording::Description description = {},
                                                bool force = false) const {
    auto reporter = recorder({path, force, std::move(description)}).make();
    reporter->start({"perf", "share"});
    return reporter;
  }

  void write(const std::vector<Frame>& frames, recording::Description description = {}) const {
    const auto reporter = start(std::move(description));
    for (const auto& frame : frames)
      reporter->report(frame);
    reporter->finish({});
  }

  /// Changes the file as another program would.
  void alter(const std::string& sql) const {
    recording::Database{path, recording::Database::Access::write, "", "it"}.execute(sql);
  }

  [[nodiscard]] std::string csv(std::string_view sql) const {
    const Scratch results;
    recording::Query query{path, sql};
    write_query_csv(query, *Output::to_file(results.path() / "csv", false));
    return content_of(results.path() / "csv");
  }

  [[nodiscard]] std::ptrdiff_t files() const {
    return std::distance(std::filesystem::directory_iterator{folder.path()}, {});
  }
};

} // namespace ergon::test

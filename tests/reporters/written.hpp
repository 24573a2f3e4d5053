#pragma once

#include <ergon/reporters/formats.hpp>
#include <ergon/tests/support/support.hpp>

#include <map>

namespace ergon::test {

inline Frame frame_of(std::vector<Row> targets, std::int64_t time_ns = 1'700'000'000'000'000'000) {
  Frame frame;
  frame.tick.time_ns = time_ns;
  frame.tick.interval_ns = 2'000'000'000;
  frame.set_rows(make_rows(std::move(targets)));
  return frame;
}

/// Adds a column with figures for some rows.
inline void fill(Frame& frame, Column column, const std::map<std::size_t, Figure>& by_row) {
  const auto figures = frame.add(make_column(std::move(column)));
  for (const auto& [row, figure] : by_row)
    figures[row] = figure;
}

/// Returns what a format writes for some frames, and for a summary if there is one.
inline std::string written(const FormatSettings& settings, const std::vector<Frame>& frames,
                           const About& about = {"bpf", "tdp"},
                           const std::optional<Summary>& summary = {}) {
  const Scratch scratch;
  const auto path = scratch.path() / "out";
  const auto reporter = make_reporter(settings, Output::to_file(path, false));
  reporter->start(about);
  for (const auto& frame : frames)
    reporter->report(frame);
  if (summary)
    reporter->finish(*summary);
  return content_of(path);
}

inline const Column seconds_column{Section::field, "cpu_seconds", "s"};
inline const Column joules_column{Section::field, "joules", "J"};
inline const Column cycles_column{Section::counter, "cycles"};

} // namespace ergon::test

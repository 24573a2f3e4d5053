#include <ergon/reporters/exports/exports.hpp>

#include <ergon/recording/calls/call_search.hpp>
#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/thread_names.hpp>
#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/exports/spool.hpp>
#include <ergon/reporters/formats.hpp>
#include <ergon/reporters/reports/tick_report.hpp>

#include <ranges>

namespace ergon::exports {

using recording::TimeRange;

namespace {

/// Adds a number, or nothing if it is not known, and a comma.
void add_cell(TextBuffer& text, std::int64_t number, bool known = true) {
  if (known)
    text.add_integer(number);
  text.add(',');
}

/// Adds `ts` and `dur`. What never closed keeps its -1, unless it is known to go on past the range.
void add_cut(TextBuffer& text, std::int64_t ts, std::int64_t dur, TimeRange range, bool goes_on) {
  const auto start = std::max(ts, range.first_ns);
  const auto end = dur < 0 ? range.last_ns : std::min(ts + dur, range.last_ns);
  add_cell(text, start);
  add_cell(text, dur < 0 && !goes_on ? -1 : end - start);
}

class PublicNames : public Reporter {
public:
  explicit PublicNames(std::unique_ptr<Reporter> next) : next_{std::move(next)} {}

  void start(const About& about) override { next_->start(about); }
  void report(const Frame& frame) override { next_->report(renamed(frame)); }
  void finish(const Summary& summary) override {
    next_->finish({renamed(summary.totals), summary.ticks, summary.anomalies});
  }

private:
  Frame renamed(Frame frame) {
    if (std::exchange(given_, frame.shared_rows()) != frame.shared_rows()) {
      auto rows = frame.rows();
      for (auto& row : rows)
        row.name = public_name(row);
      shown_ = std::make_shared<const std::vector<Row>>(std::move(rows));
    }
    frame.set_rows(shown_);
    return frame;
  }

  std::unique_ptr<Reporter> next_;
  RowsPtr given_;
  RowsPtr shown_;
};

} // namespace

void write_calls_csv(const recording::CallStore& store, TimeRange range, Output& output) {
  Spool text{output};
  text.add("ts,dur,pid,tid,depth,name\n");
  Spellings names{store.names(), csv_cell};
  const bool goes_on = range.last_ns < store.extent().value_or(range).last_ns;
  recording::CallSearch search{store, {.range = range}};
  for (auto calls = search.next(); !calls.empty(); calls = search.next()) {
    for (const auto& call : calls) {
      add_cut(text, call.ts, call.dur, range, goes_on);
      add_cell(text, call.pid);
      add_cell(text, call.tid);
      add_cell(text, call.depth);
      text.add(names[call.symbol]);
      text.add('\n');
      text.pass_on();
    }
  }
  text.flush();
}

void write_samples_csv(const recording::CallStore& store, TimeRange range, Output& output) {
  Spool text{output};
  text.add("ts,pid,tid,count,weight_ns,name,stack\n");
  Spellings names{store.names(), csv_cell};
  Spellings frames{store.names(), folded_frame};
  std::vector<SymbolId> path;
  std::string stack;
  recording::SampleSearch search{store, range};
  for (auto samples = search.next(); !samples.empty(); samples = search.next()) {
    for (const auto& sample : samples) {
      path.clear();
      for (auto id = sample.stack; id != 0; id = store.names().stack(id).caller)
        path.push_back(store.names().stack(id).symbol);
      stack.clear();
      for (const auto symbol : std::views::reverse(path))
        stack.append(stack.empty() ? 0 : 1, ';').append(frames[symbol]);
      add_cell(text, sample.ts);
      add_cell(text, sample.pid);
      add_cell(text, sample.tid);
      add_cell(text, static_cast<std::int64_t>(sample.count));
      add_cell(text, sample.weight_ns, sample.weight_ns != 0);
      text.add(path.empty() ? "" : names[path.front()]);
      text.add(',');
      text.add(csv_cell(stack));
      text.add('\n');
      text.pass_on();
    }
  }
  text.flush();
}

void write_states_csv(const recording::CallStore& store, TimeRange range, Output& output) {
  Spool text{output};
  text.add("ts,dur,tid,state,cpu,io_wait,blocked_function,waker_tid\n");
  const recording::Segments segments{store.reader()};
  const recording::ThreadNames names{store.reader()};
  const auto extent = store.reader().extent(recording::streams::scheduling).value_or(range);
  const auto add_row = [&](const StateRow& row, bool goes_on) {
    if (row.ts < range.first_ns && row.dur >= 0 && row.ts + row.dur <= range.first_ns)
      return;
    add_cut(text, row.ts, row.dur, range, goes_on);
    add_cell(text, row.tid);
    text.add(to_string(row.state));
    text.add(',');
    add_cell(text, row.cpu, row.cpu >= 0);
    add_cell(text, row.io_wait == IoWait::yes ? 1 : 0, row.io_wait != IoWait::unknown);
    if (row.blocked_function != 0)
      text.add(csv_cell(names.function(row.blocked_function)));
    text.add(',');
    if (row.waker_tid != unknown_tid)
      text.add_integer(row.waker_tid);
    text.add('\n');
    text.pass_on();
  };

  recording::StatePlayer player{segments, range.first_ns};
  player.play_until(range.first_ns - 1, [](std::span<const StateRow>) {});
  // A row that is handed out unclosed was given up or ended its thread, and does not last.
  player.play_until(range.last_ns, [&](std::span<const StateRow> rows) {
    for (const auto& row : rows)
      add_row(row, false);
  });
  for (const auto& row : player.pending())
    add_row(row, range.last_ns < extent.last_ns);
  text.flush();
}

void write_ticks_csv(const recording::CallStore& store, TimeRange range, Output& output) {
  output.batch();
  const std::shared_ptr<Output> borrowed{std::shared_ptr<Output>{}, &output};
  report_ticks(store.reader(), range,
               {"the export", [&] {
                  return std::make_unique<PublicNames>(make_reporter({.format = "csv"}, borrowed));
                }});
  output.flush();
}

} // namespace ergon::exports

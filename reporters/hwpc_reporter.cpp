#include <ergon/bus/spelling.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/text_reporter.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace ergon {

namespace {

struct GroupEvent {
  std::string key; ///< Quoted, with its colon.
  std::size_t series;
  double factor = 1;
};

/// The events of one group on one CPU.
struct GroupCpu {
  std::vector<GroupEvent> events;
  std::optional<std::size_t> seconds; ///< The series that is its enabled time.
};

struct Group {
  std::string_view name;
  bool always_enabled; ///< Its enabled time is the tick's.
  std::map<int, std::map<int, GroupCpu>> sockets;
};

/// Says which series of a frame go where in a report. PowerAPI's formulas model each socket from
/// its own energy and counters. So either all figures are split, or all are on socket 0 and CPU 0.
struct Groups {
  Group rapl{"rapl", true};
  Group msr{"msr", true};
  Group core{"core", false};

  Groups() = default;

  Groups(std::span<const Series> all, const Topology& topology) {
    const auto has = [&](auto wanted) { return std::ranges::any_of(all, wanted, &Series::column); };
    const bool by_core = has([](const auto& column) { return column->core >= 0; });
    const bool by_socket =
        by_core && !topology.cpus.empty() &&
        (has([](const auto& column) { return column->package >= 0; }) ||
         !has([](const auto& column) { return column->name == package_joules_name; }));
    const auto is_split = [&](const Column& column) {
      return has([&](const auto& other) {
        return other->name == column.name &&
               (other->core >= 0 || (by_socket && other->package >= 0));
      });
    };
    for (std::size_t series = 0; series < all.size(); ++series) {
      const auto& column = *all[series].column;
      if (column.whole() ? is_split(column) : column.core < 0 && !by_socket)
        continue;
      const auto cpu = std::ranges::find_if(topology.cpus, [&](const Cpu& one) {
        return column.core >= 0 ? one.core == column.core : one.package == column.package;
      });
      if (by_socket && cpu != topology.cpus.end())
        add(column, series, cpu->package, cpu->id);
      else
        add(column, series, std::max(column.package, 0), std::max(column.core, 0));
    }
  }

private:
  void add(const Column& column, std::size_t series, int socket, int cpu) {
    const auto event = [&](Group& group, std::string_view name, double factor) {
      group.sockets[socket][cpu].events.push_back({json_string(name) + ':', series, factor});
    };
    const auto* energy = std::ranges::find(rapl_events, column.name, &HwpcName::column);
    const auto* cycles = std::ranges::find(msr_events, column.name, &HwpcName::column);
    if (column.section == Section::reading && energy != rapl_events.end())
      event(rapl, energy->event, rapl_units_per_joule);
    else if (cycles != msr_events.end())
      event(msr, cycles->event, 1);
    else if (column.section == Section::counter)
      event(core, column.name, 1);
    else if (column.section == Section::field && column.name == columns::cpu_seconds)
      core.sockets[socket][cpu].seconds = series;
  }
};

/// Writes nested JSON objects, leaving out those that turn out to be empty.
class Nest {
public:
  Nest(TextBuffer& text, Nest* outer, std::string key)
      : text_{text}, outer_{outer}, key_{std::move(key)} {}
  Nest(Nest& outer, std::string_view name)
      : Nest{outer.text_, &outer, fmt::format("\"{}\":", name)} {}
  Nest(const Nest&) = delete;
  Nest& operator=(const Nest&) = delete;

  ~Nest() {
    if (open_)
      text_.add(outer_ ? "}" : "}}\n");
  }

  void add(std::string_view key, double count) {
    if (!std::isfinite(count))
      return;
    start_member(key);
    text_.add_rounded(count);
  }

  [[nodiscard]] bool empty() const { return !open_; }

private:
  void start_member(std::string_view key) {
    if (!open_ && outer_ != nullptr)
      outer_->start_member(key_);
    else if (!open_)
      text_.add(key_);
    text_.add(std::exchange(open_, true) ? ',' : '{');
    text_.add(key);
  }

  TextBuffer& text_;
  Nest* outer_;
  std::string key_;
  bool open_ = false;
};

class HwpcReporter : public Reporter {
public:
  HwpcReporter(FormatSettings settings, std::shared_ptr<Output> output)
      : settings_{std::move(settings)}, output_{std::move(output)},
        sensor_{json_string(settings_.host.empty() ? "ergon" : settings_.host)} {}

  void report(const Frame& frame) override {
    if (settings_.ticks)
      write(frame);
  }

  void finish(const Summary& summary) override {
    if (!settings_.ticks)
      write(summary.totals);
    output_->flush();
  }

private:
  void write(const Frame& frame) {
    if (!std::ranges::equal(frame.series(), columns_, {}, &Series::column)) {
      groups_ = {frame.series(), settings_.topology};
      columns_.clear();
      std::ranges::transform(frame.series(), std::back_inserter(columns_), &Series::column);
    }
    if (frame.shared_rows() != rows_)
      name_targets(frame.shared_rows());
    // Reports are gathered by their timestamp, so no two ticks may share one.
    const auto now_ms = frame.tick.time_ns / 1'000'000;
    time_ms_ = now_ms <= time_ms_ && now_ms > time_ms_ - 1000 ? time_ms_ + 1 : now_ms;
    text_.clear();
    for (const auto& [row, name] : targets_)
      add_report(frame, row, name);
    output_->write(text_.view());
  }

  void name_targets(const RowsPtr& rows) {
    rows_ = rows;
    std::map<std::string_view, int> uses{{hwpc_machine, 1}, {hwpc_other, 1}};
    targets_ = {{machine_row, json_string(hwpc_machine)}};
    for (auto position = first_target_row; position < rows->size(); ++position) {
      const auto& row = (*rows)[position];
      if (row.kind == Kind::aggregate)
        continue;
      const int use = ++uses[row.name];
      targets_.emplace_back(position,
                            json_string(use == 1 ? row.name : fmt::format("{}#{}", row.name, use)));
    }
    // SmartWatts takes the sum of the targets for all that the machine did.
    targets_.emplace_back(other_row, json_string(hwpc_other));
  }

  void add_report(const Frame& frame, std::size_t row, std::string_view name) {
    Nest groups{
        text_, nullptr,
        fmt::format(R"({{"timestamp":{},"sensor":{},"target":{},"interval_ns":{},"groups":)",
                    time_ms_, sensor_, name, frame.tick.interval_ns)};
    if (row == machine_row) {
      add_group(groups, groups_.rapl, frame, row);
      add_group(groups, groups_.msr, frame, row);
    }
    add_group(groups, groups_.core, frame, row);
  }

  static void add_group(Nest& groups, const Group& group, const Frame& frame, std::size_t row) {
    const auto value = [&](std::size_t series) {
      return frame.series()[series].figures[row].value;
    };
    Nest sockets{groups, group.name};
    for (const auto& [socket, socket_cpus] : group.sockets) {
      Nest cpus{sockets, std::to_string(socket)};
      for (const auto& [number, cpu] : socket_cpus) {
        Nest events{cpus, std::to_string(number)};
        for (const auto& event : cpu.events)
          events.add(event.key, value(event.series) * event.factor);
        auto enabled_ns = cpu.seconds ? value(*cpu.seconds) * 1e9 : Figure{}.value;
        if (group.always_enabled && !events.empty())
          enabled_ns = static_cast<double>(frame.tick.interval_ns);
        // The counts are scaled already.
        events.add("\"time_enabled\":", enabled_ns);
        events.add("\"time_running\":", enabled_ns);
      }
    }
  }

  FormatSettings settings_;
  std::shared_ptr<Output> output_;
  std::string sensor_;
  std::vector<ColumnPtr> columns_;
  Groups groups_;
  RowsPtr rows_;
  std::vector<std::pair<std::size_t, std::string>> targets_;
  std::int64_t time_ms_ = -1;
  TextBuffer text_;
};

} // namespace

std::unique_ptr<Reporter> make_hwpc_reporter(const FormatSettings& settings,
                                             std::shared_ptr<Output> output) {
  return std::make_unique<HwpcReporter>(settings, std::move(output));
}

Needs hwpc_needs(const Topology& topology) {
  Needs needs{.machine = true};
  for (const auto& name : msr_events)
    needs.events.emplace_back(name.column);
  needs.per_core = std::ranges::any_of(
      topology.cpus, [&](const Cpu& cpu) { return cpu.package != topology.cpus.front().package; });
  return needs;
}

} // namespace ergon

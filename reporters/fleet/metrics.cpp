#include <ergon/reporters/fleet/prometheus.hpp>

#include <ergon/bus/health.hpp>
#include <ergon/reporters/fleet/metric_table.hpp>

#include <algorithm>
#include <mutex>

namespace ergon {

using namespace fleet;

class Metrics::Store {
public:
  explicit Store(Clock clock) : clock_{std::move(clock)} {}

  void join(const std::string& name, const About& about) {
    const std::lock_guard lock{mutex_};
    auto& source = sources_[name];
    ++source.reporters;
    source.feed.labels = label("monitor", label_text(name));
    source.about = about;
    if (machine_owner_ == name && !about.shows_machine)
      machine_owner_.reset();
    page_.reset();
  }

  void leave(const std::string& name) {
    const std::lock_guard lock{mutex_};
    auto& source = sources_.at(name);
    if (--source.reporters > 0)
      return;
    source.ended = clock_();
    table_.release(source.feed, source.ended);
    if (machine_owner_ == name)
      machine_owner_.reset();
    page_.reset();
  }

  /// Returns how many of the frame's rows are past the limit.
  std::uint64_t add(const std::string& name, const Frame& frame) {
    const std::lock_guard lock{mutex_};
    auto& source = sources_.at(name);
    table_.add(source.feed, frame, source.about, machine_share(name, source, frame.tick), clock_());
    ++source.ticks;
    source.latest_ns = frame.tick.time_ns;
    page_.reset();
    return source.feed.folded;
  }

  void add(const std::string& name, const AnomalyCounts& anomalies) {
    const std::lock_guard lock{mutex_};
    auto& sums = sources_.at(name).anomalies;
    std::ranges::transform(sums, anomalies, sums.begin(), std::plus{});
    page_.reset();
  }

  std::shared_ptr<const std::string> page() {
    const std::lock_guard lock{mutex_};
    const auto now = clock_();
    const auto forgotten = std::erase_if(sources_, [&](const auto& entry) {
      return entry.second.reporters == 0 && now >= entry.second.ended + MetricTable::grace;
    });
    if (table_.expire(now) || forgotten > 0 || !page_) {
      text_.clear();
      table_.write(text_);
      write_health();
      page_ = std::make_shared<const std::string>(text_.view());
    }
    return page_;
  }

private:
  /// The monitors of one name: there are two while one takes over from another.
  struct Source {
    int reporters = 0;
    MetricTable::Time ended;
    About about;
    MetricTable::Feed feed;
    std::uint64_t ticks = 0;
    std::int64_t latest_ns = 0;
    AnomalyCounts anomalies{};
  };

  /// There is one machine however many monitors see it, so one of them speaks for it. The next
  /// leaves out the part of its first tick that is counted already.
  std::optional<double> machine_share(const std::string& name, const Source& source,
                                      const Tick& tick) {
    if (!source.about.shows_machine || machine_owner_.value_or(name) != name)
      return std::nullopt;
    const auto fresh_ns = tick.time_ns - std::exchange(machine_until_ns_, tick.time_ns);
    if (std::exchange(machine_owner_, name))
      return 1;
    return std::clamp(static_cast<double>(fresh_ns) / static_cast<double>(tick.interval_ns), 0.0,
                      1.0);
  }

  template <class Write>
  void write_family(std::string_view name, std::string_view help, Write write) {
    write_heading(text_, name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (const auto& entry : sources_)
      write(entry.second, [&](const std::string& labels, double value) {
        write_sample(text_, name, entry.second.feed.labels, labels, value);
      });
  }

  void write_health() {
    write_family("ergon_info", "How a monitor's figures are made.",
                 [](const Source& source, const auto& sample) {
                   sample(label("backend", label_text(source.about.backend)) +
                              label("formula", label_text(source.about.formula)) +
                              label("guest", source.about.guest ? "true" : "false"),
                          1);
                 });
    write_family("ergon_ticks_total", "Ticks reported.",
                 [](const Source& source, const auto& sample) {
                   sample("", static_cast<double>(source.ticks));
                 });
    write_family("ergon_last_tick_timestamp_seconds", "Unix time of the latest tick.",
                 [](const Source& source, const auto& sample) {
                   if (source.ticks > 0)
                     sample("", static_cast<double>(source.latest_ns) / 1e9);
                 });
    write_family("ergon_anomalies_total", "What was late, lost, skipped, restarted or repaired.",
                 [](const Source& source, const auto& sample) {
                   constexpr std::array severities{"info", "data_loss", "error"};
                   for (std::size_t i = 0; i < anomaly_table.size(); ++i)
                     sample(label("anomaly", anomaly_table[i].name) +
                                label("severity", severities.at(static_cast<std::size_t>(
                                                      anomaly_table[i].severity))),
                            static_cast<double>(source.anomalies[i]));
                 });
  }

  Clock clock_;
  std::mutex mutex_;
  MetricTable table_;
  std::map<std::string, Source> sources_;
  std::optional<std::string> machine_owner_;
  std::int64_t machine_until_ns_ = 0;
  TextBuffer text_;
  std::shared_ptr<const std::string> page_; ///< Null once it is out of date.
};

namespace {

class MetricsReporter : public Reporter, public HealthWatcher {
public:
  MetricsReporter(std::shared_ptr<Metrics::Store> store, std::string monitor)
      : store_{std::move(store)}, monitor_{std::move(monitor)} {}
  MetricsReporter(const MetricsReporter&) = delete;
  MetricsReporter& operator=(const MetricsReporter&) = delete;

  ~MetricsReporter() override {
    if (started_)
      store_->leave(monitor_);
  }

  void start(const About& about) override {
    store_->join(monitor_, about);
    started_ = true;
  }

  void report(const Frame& frame) override {
    if (const auto folded = store_->add(monitor_, frame); folded > 0 && diagnostics() != nullptr) {
      diagnostics()->count(Anomaly::series_dropped, folded);
      diagnostics()->notice("there are too many rows to serve, so new ones are totalled in the "
                            "target [more]; choose fewer targets or a coarser --by");
    }
    store_->add(monitor_, take_anomalies());
  }

  void finish(const Summary& /*summary*/) override { store_->add(monitor_, take_anomalies()); }

private:
  std::shared_ptr<Metrics::Store> store_;
  std::string monitor_;
  bool started_ = false;
};

} // namespace

Metrics::Metrics(Clock clock) : store_{std::make_shared<Store>(std::move(clock))} {}

Recipe<Reporter> Metrics::reporter(const std::string& monitor) const {
  return {"the Prometheus metrics",
          [store = store_, monitor] { return std::make_unique<MetricsReporter>(store, monitor); }};
}

std::shared_ptr<const std::string> Metrics::page() const {
  return store_->page();
}

} // namespace ergon

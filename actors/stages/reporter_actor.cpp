#include <ergon/actors/stages/reporter_actor.hpp>

#include <ergon/bus/health.hpp>

namespace ergon {

ReporterActor::ReporterActor(Runtime& runtime, MonitorId monitor, Recipe<Reporter> recipe,
                             About about, Journal& journal)
    : Actor{runtime, recipe.name},
      reporter_{
          std::move(recipe), runtime.time(), journal,
          reporting_to<Reporter>(journal, [&journal, about = std::move(about)](Reporter& reporter) {
            if (auto* watcher = dynamic_cast<HealthWatcher*>(&reporter))
              watcher->watch({&journal, [&journal] { return journal.counts(); }});
            reporter.start(about);
          })} {
  const auto handle = [this, &journal](const PowerReport& report) {
    if (report.frame.tick.interval_ns > 0)
      reporter_.call([&](Reporter& reporter) { reporter.report(report.frame); });
    if (!report.summary)
      return;
    // Anomalies can happen after the totals are made, in this very queue for one.
    auto summary = *report.summary;
    summary.anomalies = journal.counts();
    reporter_.call([&](Reporter& reporter) { reporter.finish(summary); });
  };
  subscription_ = subscribe(Topic<PowerReport>{monitor}, handle, merging_reports(journal));
}

CounterTapActor::CounterTapActor(Runtime& runtime, const Topic<PCReport>& topic, Callback callback,
                                 Journal& journal)
    : Actor{runtime, "counter callback"},
      callback_{{"a counter callback",
                 [callback = std::move(callback)] { return std::make_unique<Callback>(callback); }},
                runtime.time(),
                journal,
                reporting_to<Callback>(journal)} {
  const auto drop_or_wait = [&journal](PCReport&, const PCReport& incoming) {
    if (!incoming.tick.mergeable)
      return Overflow::wait;
    journal.count(Anomaly::messages_dropped, 1);
    return Overflow::absorbed;
  };
  const auto handle = [this](const PCReport& report) {
    callback_.call([&](const Callback& call) { call(report); });
  };
  subscription_ = subscribe(topic, handle, {frame_queue_capacity, drop_or_wait});
}

} // namespace ergon

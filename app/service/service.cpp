#include <ergon/app/service/service.hpp>

#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/service/config.hpp>
#include <ergon/app/service/exporters.hpp>
#include <ergon/app/service/joint_summary.hpp>
#include <ergon/app/signals.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/system/files.hpp>

#include <atomic>
#include <csignal>
#include <fmt/format.h>
#include <sys/eventfd.h>

namespace ergon::app {

namespace {

/// Two monitors with the same one do the same.
using Signature = std::vector<std::pair<std::string, std::string>>;

Signature machine_signature(const Arguments& arguments) {
  auto signature = arguments.in_order();
  std::erase_if(signature, [](const auto& option) { return !is_shared_option(option.first); });
  return signature;
}

Signature monitor_signature(const Arguments& arguments) {
  auto signature = arguments.in_order();
  std::ranges::stable_sort(signature, {}, &Signature::value_type::first);
  if (const auto model = arguments.text("model"))
    signature.emplace_back("", read_file(*model).value_or(""));
  return signature;
}

/// A monitor of the configuration, with what it hands on to the one that replaces it.
struct Job {
  Signature signature;
  std::filesystem::path file; ///< Empty for standard output.
  std::shared_ptr<Destination> destination;
  std::shared_ptr<JointSummary> summary = std::make_shared<JointSummary>();
  std::atomic<bool> ended = false;
  std::optional<Monitor> monitor;
};

/// All that one reading of the file sets up. What did not change is shared with the reading before.
struct Generation {
  Signature machine;
  std::shared_ptr<Meter> meter;
  Exporters exporters;
  std::map<std::string, std::shared_ptr<Job>> jobs; ///< By the monitor's name.
};

struct Newcomer {
  const MonitorConfig* config;
  MonitorSettings settings;

  /// The monitor without its outputs. It proves that the settings work, and keeps the sensors
  /// running, so that the real one starts at once.
  std::optional<Monitor> trial;
};

class Service {
public:
  Service(const Options& options, const Arguments& typed, ReadSettings read_settings)
      : options_{options}, typed_{typed}, read_settings_{read_settings} {
    load();
  }

  /// Readable once a monitor has ended.
  [[nodiscard]] int descriptor() const { return ended_.number(); }

  void reload() {
    try {
      load();
      say(fmt::format("reloaded {}", printable(*typed_.text("config"))));
    } catch (const std::exception& error) {
      for (const auto& [name, job] : running_.jobs)
        job->monitor->diagnostics().count(Anomaly::reloads_failed, 1);
      say(fmt::format("not reloaded, and the old settings go on: {}", error.what()));
    }
  }

  /// Winds up the monitors that have ended. Returns whether there is reason to go on.
  bool reap() {
    eventfd_t ignored = 0;
    ::eventfd_read(descriptor(), &ignored);
    if (std::ranges::all_of(running_.jobs,
                            [](const auto& entry) { return entry.second->ended.load(); }))
      return false;
    for (const auto& [name, job] : running_.jobs)
      if (job->ended)
        job->monitor->stop();
    return !failure();
  }

  void stop() {
    for (const auto& [name, job] : running_.jobs)
      job->monitor->request_stop();
    for (const auto& [name, job] : running_.jobs)
      job->monitor->stop();
  }

  [[nodiscard]] std::exception_ptr failure() const {
    for (const auto& [name, job] : running_.jobs)
      if (auto failure = job->monitor->failure())
        return failure;
    return nullptr;
  }

private:
  /// All that can be checked is, before anything that runs is touched.
  void load() {
    const auto configs = read_config(options_, typed_);
    Generation next{machine_signature(configs.front().arguments), running_.meter};
    if (!next.meter || next.machine != running_.machine)
      configs.front().blame(
          [&] { next.meter = std::make_shared<Meter>(meter_settings(configs.front().arguments)); });
    for (const auto& config : configs)
      next.exporters.take_over(running_.exporters, config.arguments, config.name);
    std::vector<Newcomer> newcomers;
    for (const auto& config : configs)
      config.blame([&] { prepare(config, next, newcomers); });
    for (const auto& newcomer : newcomers)
      if (const auto& job = *next.jobs.at(newcomer.config->name); !job.file.empty())
        newcomer.config->blame([&] { std::ignore = job.destination->open(); });
    next.exporters.renew_tokens();
    take_over(std::move(next), newcomers);
  }

  void prepare(const MonitorConfig& config, Generation& next, std::vector<Newcomer>& newcomers) {
    const auto& arguments = config.arguments;
    auto job = std::make_shared<Job>();
    job->signature = monitor_signature(arguments);
    choose_destination(config, next, *job);
    if (const auto old = running_.jobs.find(config.name); old != running_.jobs.end()) {
      if (old->second->signature == job->signature && next.meter == running_.meter) {
        MonitorSettings unused;
        next.exporters.add(arguments, unused, config.name);
        next.jobs[config.name] = old->second;
        return;
      }
      if (old->second->file == job->file)
        job->summary = old->second->summary;
    }
    auto settings = read_settings_(arguments);
    add_output(arguments, *next.meter, {.destination = job->destination}, settings);
    auto silent = settings;
    silent.reporters.clear();
    silent.on_notice = {};
    auto trial = next.meter->monitor(std::move(silent));
    for (auto& reporter : settings.reporters)
      reporter = job->summary->wrap(std::move(reporter));
    next.exporters.add(arguments, settings, config.name);
    if (!config.name.empty())
      settings.on_notice = [name = printable(config.name)](const std::string& text) {
        say(fmt::format("[{}] {}", name, text));
      };
    settings.on_end = [this, ended = &job->ended] {
      *ended = true;
      ::eventfd_write(descriptor(), 1);
    };
    next.jobs[config.name] = std::move(job);
    newcomers.push_back({&config, std::move(settings), std::move(trial)});
  }

  /// A file that is being written goes on being written, and is not replaced.
  void choose_destination(const MonitorConfig& config, const Generation& next, Job& job) const {
    if (const auto path = config.arguments.text("output").value_or("-"); path != "-") {
      std::error_code unreadable;
      job.file = weakly_canonical(std::filesystem::absolute(path), unreadable);
      job.file = unreadable ? std::filesystem::path{path} : job.file;
      for (const auto& [name, other] : next.jobs)
        if (other->file == job.file)
          throw UsageError{fmt::format(
              "--output of [{}] is the same file; give each monitor its own", printable(name))};
      for (const auto& [name, other] : running_.jobs)
        if (other->file == job.file)
          job.destination = other->destination;
    }
    if (!job.destination)
      job.destination = std::make_shared<Destination>(config.arguments, STDOUT_FILENO);
  }

  /// A monitor takes its last reading just after the one that replaces it has taken its first.
  void take_over(Generation next, std::vector<Newcomer>& newcomers) {
    for (auto& newcomer : newcomers)
      start(newcomer, next);
    std::swap(running_, next);
    for (const auto& [name, job] : next.jobs)
      if (const auto now = running_.jobs.find(name);
          now == running_.jobs.end() || now->second != job)
        retire(*job->monitor);
  }

  void start(Newcomer& newcomer, Generation& next) {
    const auto& config = *newcomer.config;
    const auto old = running_.jobs.find(config.name);
    auto& job = next.jobs.at(config.name);
    try {
      config.blame([&] { job->monitor = next.meter->monitor(std::move(newcomer.settings)); });
    } catch (const Error& error) {
      // It worked a moment ago, in its trial. Others may have taken over, so there is no way back.
      if (running_.jobs.empty())
        throw;
      say(fmt::format("a monitor stays as it was: {}", error.what()));
      if (old != running_.jobs.end())
        job = old->second;
      else
        next.jobs.erase(config.name);
      if (next.jobs.empty())
        throw;
      return;
    }
    if (old != running_.jobs.end())
      old->second->monitor->request_stop();
  }

  static void retire(Monitor& monitor) {
    monitor.stop();
    try {
      if (const auto failure = monitor.failure())
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      say(error.what());
    }
  }

  const Options& options_;
  const Arguments& typed_;
  ReadSettings read_settings_;
  Descriptor ended_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  Generation running_;
};

} // namespace

void run_service(const Options& options, const Arguments& typed, ReadSettings read_settings) {
  // Here it asks for a reload, which nohup is not meant to prevent.
  std::signal(SIGHUP, SIG_DFL);
  Signals signals{SIGINT, SIGTERM, SIGHUP};
  Service service{options, typed, read_settings};
  for (bool going = true; going;) {
    const auto signal = signals.wait(service.descriptor());
    if (signal && signal->ssi_signo == SIGHUP)
      service.reload();
    else
      going = !signal && service.reap();
  }
  signals.wind_up([&] { service.stop(); });
  if (const auto failure = service.failure())
    std::rethrow_exception(failure);
}

} // namespace ergon::app

// What measuring and being scraped each second costs, beside prometheus-process-exporter.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/http.hpp>
#include <ergon/tests/support/servers.hpp>

#include <fmt/format.h>
#include <list>
#include <thread>

namespace ergon::bench {

namespace {

class Exporter {
public:
  Exporter(const Words& command, const std::string& address, User user)
      : process_{command, user}, request_{.url = "http://" + address + "/metrics",
                                          .timeout = std::chrono::seconds{30},
                                          .most_bytes = 64 << 20} {
    ::setenv("no_proxy", "127.0.0.1", 1);
    const auto answers = [&] {
      try {
        return client_.send(request_).succeeded();
      } catch (const Error&) {
        return false;
      }
    };
    if (!eventually(answers))
      throw Error{command[0] + " does not answer: " + process_.err()};
  }

  /// Returns the CPU seconds of a tick and a scrape. It takes at least a second for each.
  double cost() {
    constexpr int scrapes = 3;
    const double before = cpu_seconds_of(pid());
    for (int scrape = 0; scrape < scrapes; ++scrape) {
      const auto next = std::chrono::steady_clock::now() + std::chrono::seconds{1};
      std::ignore = client_.send(request_);
      std::this_thread::sleep_until(next);
    }
    return (cpu_seconds_of(pid()) - before) / scrapes;
  }

  [[nodiscard]] int pid() const { return process_.pid(); }

private:
  Started process_;
  HttpRequest request_;
  HttpClient client_;
};

void compare_exporters(int processes, User user) {
  const auto peer = find_server("prometheus-process-exporter");
  if (!peer)
    throw Error{"prometheus-process-exporter is not here; scripts/bench unpacks it"};
  const Started crowd{{workload_program(), "crowd", std::to_string(processes), "10", "2000", "4000",
                       "say", "ready", "wait"},
                      user};
  crowd.await_out("ready");
  const Scratch scratch;
  const auto peers_copy = scratch.path() / "peer";
  std::filesystem::copy_file(*peer, peers_copy);
  std::list<Exporter> exporters;
  for (const std::string split : {"app", "process"}) {
    const auto address = free_address();
    exporters.emplace_back(ergon_with({"monitor", "--by", split, "--prometheus", address}), address,
                           user);
  }
  for (const auto& [group, options] : {std::pair{"Comm", Words{}},
                                       {"PID", Words{}},
                                       {"Comm", Words{"-threads=false", "-gather-smaps=false"}}}) {
    const auto config = scratch.write(
        group, fmt::format("process_names: [{{name: '{{{{.{}}}}}', cmdline: ['.+']}}]", group));
    const auto address = free_address();
    exporters.emplace_back(
        Words{peers_copy, "-config.path", config, "-web.listen-address", address} + options,
        address, user);
  }
  // They run at the same time, so all see the same machine.
  const auto costs = interleaved_figures(1, rounds(), [&](std::size_t) {
    Figures spent(exporters.size());
    {
      std::vector<std::jthread> scrapers;
      for (auto* figure = spent.data(); auto& exporter : exporters)
        scrapers.emplace_back([&exporter, own = figure++] { *own = exporter.cost() * 1e3; });
    }
    return spent;
  })[0];
  const auto title =
      fmt::format("{} threads{}", processes * 10, user == User::ordinary ? ", ordinary user" : "");
  report("CPU per scrape by application, " + title, "ms", costs[0], costs[2], "process-exporter");
  report("CPU per scrape by process, " + title, "ms", costs[1], costs[3], "process-exporter");
  report("CPU per scrape by application, " + title, "ms", costs[0], costs[4],
         "process-exporter without threads and smaps");
  report("Resident memory, " + title, "MB", megabytes_of(exporters.front().pid(), "VmRSS"),
         megabytes_of(std::next(exporters.begin(), 2)->pid(), "VmRSS"), "process-exporter");
}

const Benchmark prometheus_2000{"prometheus-2000", [] { compare_exporters(200, User::current); }};
const Benchmark prometheus_20000{"prometheus-20000",
                                 [] { compare_exporters(2000, User::current); }};
const Benchmark prometheus_2000_user{"prometheus-2000-user",
                                     [] { compare_exporters(200, User::ordinary); }};

} // namespace

} // namespace ergon::bench

// Half an hour of 10 ms ticks with every output on, while processes and cgroups come and go.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/bus/system/http.hpp>
#include <ergon/tests/support/own_cgroups.hpp>
#include <ergon/tests/support/servers.hpp>

#include <csignal>
#include <deque>
#include <thread>

namespace ergon::bench {

namespace {

/// Returns the number that follows the last `key` in the text.
double number_after(std::string_view text, std::string_view key) {
  const auto found = text.rfind(key);
  if (found == std::string_view::npos)
    throw std::runtime_error{fmt::format("no '{}' in: {:.500}", key, text)};
  return std::stod(std::string{text.substr(found + key.size(), 40)});
}

class Database {
public:
  static constexpr auto login = "soak:soak";

  Database() {
    std::ignore = eventually(
        [&] { return server_.err().find("Listening for signals") != std::string::npos; });
    std::ignore = query("CREATE+USER+soak+WITH+PASSWORD+'soak'+WITH+ALL+PRIVILEGES");
    std::ignore = query("CREATE+DATABASE+soak");
  }

  [[nodiscard]] std::string url() const { return "http://" + address_ + "?db=soak"; }

  [[nodiscard]] std::string query(const std::string& encoded) const {
    return http_get({.url = "http://" + address_ + "/query?db=soak",
                     .timeout = std::chrono::minutes{1},
                     .body = "q=" + encoded,
                     .basic_credentials = login});
  }

private:
  Scratch folder_;
  std::string address_ = free_address();
  Started server_{influx_server(find_server("influxd").value(), folder_, address_)};
};

/// A process with threads and children, in a cgroup of a new name beneath one of twenty units.
class Job {
public:
  Job(OwnCgroups& cgroups, int number)
      : folder_{cgroups.folder(fmt::format("job-{}.service", number % 20)) /
                std::to_string(number)} {
    create_directory(folder_);
    started_.emplace(Words{workload_program(), "forks", "3", "1", "threads", "3", "1", "wait"},
                     User::current, [this] { move_to(folder_, 0); });
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    started_.reset();
    std::ignore = eventually([&] { return ::rmdir(folder_.c_str()) == 0; });
  }

private:
  std::filesystem::path folder_;
  std::optional<Started> started_;
};

std::string configuration(const std::string& cgroup, const Database& database) {
  auto text = fmt::format("cgroup = {}\ninterval = 10ms\n[units]\nby = workload\nprometheus = 0\n"
                          "influx = {}\ninflux-token-file = token\n",
                          cgroup, database.url());
  for (const auto* format : {"json", "csv", "table", "hwpc"})
    text += fmt::format("[{0}]\nformat = {0}\noutput = {0}\n", format);
  return text;
}

std::string holdings_of(const Started& process) {
  using std::filesystem::directory_iterator;
  return fmt::format("{:.1f} MB of its own, {:.1f} MB resident, {} descriptors",
                     megabytes_of(process.pid(), "RssAnon"), megabytes_of(process.pid(), "VmRSS"),
                     std::distance(directory_iterator{fmt::format("/proc/{}/fd", process.pid())},
                                   directory_iterator{}));
}

std::string last_line_of(const std::string& path) {
  return run({"tail", "-n", "1", path}).out;
}

void soak() {
  using namespace std::chrono_literals;
  OwnCgroups cgroups{""};
  if (!cgroups)
    throw std::runtime_error{"this benchmark needs root and cgroup v2"};
  const Database database;
  const Scratch files;
  files.write("token", Database::login);
  const std::string recording = files.path() / "soak.ergon";
  Started monitor{ergon_with(
      {"monitor", "--config", files.write("conf", configuration(cgroups.path(), database))})};
  Started recorder{ergon_with({"record", "-o", recording, "--cgroup", cgroups.path(), "-i", "10ms",
                               "--threads", "--samples"})};
  const auto metrics = "http://" + served_address(monitor) + "/metrics";
  std::this_thread::sleep_for(3s);

  const int minutes = rounds(30);
  std::deque<Job> jobs;
  const auto start = std::chrono::steady_clock::now();
  for (int number = 1; number <= minutes * 300; ++number) {
    jobs.emplace_back(cgroups, number);
    if (jobs.size() > 4)
      jobs.pop_front();
    std::this_thread::sleep_until(start + number * 200ms);
    if (number % 5 == 0)
      std::ignore = http_get({.url = metrics, .timeout = 30s});
    if (number == 300 || number % 1500 == 0)
      fmt::print("minute {:2}: monitor {}; record {}\n", number / 300, holdings_of(monitor),
                 holdings_of(recorder));
    std::fflush(stdout);
  }
  jobs.clear();

  for (auto* process : {&monitor, &recorder}) {
    process->signal(SIGTERM);
    if (const auto outcome = process->finish(); outcome.status != 0)
      throw std::runtime_error{outcome.err};
  }
  const double truth =
      number_after(content_of(cgroups.folder("") / "cpu.stat"), "usage_usec") / 1e6;
  const auto written = last_line_of(files.path() / "json");
  const auto recorded = run(ergon_with({"report", recording, "--format", "json"})).out;
  report("CPU time in JSON", "s", number_after(written, "\"cpu_seconds\":"), truth, "kernel");
  report("CPU time in the recording", "s", number_after(recorded, "\"cpu_seconds\":"), truth,
         "kernel");
  report("CPU time in InfluxDB", "s",
         number_after(database.query("SELECT+sum(cpu_seconds)+FROM+ergon_target"), "Z\","), truth,
         "kernel");
  fmt::print("monitor {}record {}", written.substr(written.find("\"ticks\"")),
             recorded.substr(recorded.find("\"ticks\"")));
}

const Benchmark soak_benchmark{"soak", soak};

} // namespace

} // namespace ergon::bench

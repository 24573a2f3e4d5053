// `--prometheus`, through the command and Debian's own server.

#include <ergon/tests/fleet/fleet.hpp>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <list>
#include <regex>
#include <thread>

using namespace ergon;
using namespace ergon::test;

namespace {

class RealPrometheus {
public:
  RealPrometheus(const std::string& program, const Words& targets)
      : server_{{program, "--web.listen-address=" + address_,
                 "--storage.tsdb.path=" + (folder_.path() / "data").string(),
                 "--config.file=" + folder_.write("config", configuration(targets)).string()}} {}

  /// Returns the series of an instant query. There are none while the server is starting.
  [[nodiscard]] Json query(const std::string& text, const std::string& time = {}) const {
    const auto reply = ask({.url = "http://" + address_ + "/api/v1/query",
                            .body = form_field("query", text) + "&time=" + time});
    REQUIRE_MESSAGE(reply.status != 400, reply.body);
    return reply.succeeded() ? Json::parse(reply.body)["data"]["result"] : Json::array();
  }

  [[nodiscard]] double number(const std::string& text, const std::string& time = {}) const {
    const auto found = query(text, time);
    return found.size() == 1 ? number_of(found[0]) : NAN;
  }

  static double number_of(const Json& series) {
    return std::stod(series["value"][1].get<std::string>());
  }

private:
  static std::string configuration(const Words& targets) {
    return fmt::format("scrape_configs: [{{job_name: ergon, scrape_interval: 250ms, "
                       "static_configs: [{{targets: {}}}]}}]",
                       Json(targets).dump());
  }

  Scratch folder_;
  std::string address_ = free_address();
  Started server_;
};

/// The dashboard's queries by their panels' titles, with the variables that Grafana would fill in.
std::map<std::string, std::string> dashboard_queries() {
  std::map<std::string, std::string> queries;
  const auto dashboard = Json::parse(content_of(source_dir() / "conf/grafana/dashboard.json"));
  for (const auto& panel : dashboard["panels"]) {
    std::string query = panel["targets"][0]["expr"];
    for (const auto& [variable, value] : {std::pair{R"(\$__(rate_interval|range))", "10m"},
                                          {R"(\$instance)", ".+"},
                                          {R"(\$device)", "package"}})
      query = std::regex_replace(query, std::regex{variable}, value);
    queries[panel["title"]] = query;
  }
  return queries;
}

/// An instance that watches a program of its own.
struct Instance {
  Program program;
  Watching monitor{{"auto"}, {program.name(), "--all", "-i", "50ms", "--prometheus", "0"}};
  std::string address = served_address(monitor.process());
};

/// An instance that repeats another's ticks as a guest's if they are a host's, and the reverse.
class Opposite {
public:
  explicit Opposite(const Instance& original) : original_{original} {}

  void catch_up() {
    auto rows = json_lines(original_.monitor.process().out());
    for (; sent_ < rows.size(); ++sent_) {
      guest = !rows[sent_].value("guest", false);
      rows[sent_]["guest"] = guest;
      replay_.send(rows[sent_].dump() + "\n");
    }
  }

  [[nodiscard]] std::string address() const { return served_address(replay_); }

  bool guest = false;

private:
  const Instance& original_;
  Started replay_{ergon_with({"replay", "-", "--tdp", "1000", "--prometheus", "0"})};
  std::size_t sent_ = 0;
};

void check_dashboard(const RealPrometheus& prometheus, const Words& alike,
                     const Opposite& opposite) {
  const auto queries = dashboard_queries();
  const auto time = std::to_string(prometheus.number("vector(time() - 0.01)"));
  const auto by_guest = [&](const std::string& title, bool guest) {
    return prometheus.number(fmt::format(R"(sum(({}) and on (guest) ergon_info{{guest="{}"}}))",
                                         queries.at(title), guest),
                             time);
  };
  for (const auto& [title, plain] :
       {std::pair{"Power", "rate(ergon_machine_energy_joules_total{}[10m])"},
        {"Power by machine", "rate(ergon_machine_energy_joules_total{}[10m])"},
        {"Energy", "increase(ergon_machine_energy_joules_total{}[10m]) / 3600"},
        {"CPU by target", "rate(ergon_target_cpu_seconds_total{}[10m])"},
        {"Power by target", "rate(ergon_target_energy_joules_total{}[10m])"},
        {"Energy by target", "increase(ergon_target_energy_joules_total{}[10m]) / 3600"}}) {
    INFO(std::string{title});
    const auto of = [&, format = std::string{plain}](const std::string& address) {
      const auto selector = R"({device=~"package|", instance=")" + address + "\"}";
      return prometheus.number("sum(" + fmt::format(fmt::runtime(format), selector) + ")", time);
    };
    CHECK(std::min({of(alike[0]), of(alike[1]), of(opposite.address())}) > 0);
    CHECK(by_guest(title, !opposite.guest) == near(of(alike[0]) + of(alike[1]), 1e-9));
    CHECK(by_guest(title, opposite.guest) == near(of(opposite.address()), 1e-9));
  }
  CHECK(prometheus.query(queries.at("Power")).size() == 2);
  CHECK(prometheus.query(queries.at("Age of the latest tick")).size() >= 3);
  for (const auto& [title, query] : queries)
    CHECK(prometheus.query(query).is_array());
}

Descriptor connect_to(const std::string& address) {
  Descriptor client{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int small = 1024;
  ::setsockopt(client.number(), SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
  const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1)));
  const sockaddr_in server{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  REQUIRE(::connect(client.number(), reinterpret_cast<const sockaddr*>(&server), sizeof server) ==
          0);
  return client;
}

} // namespace

TEST_CASE("one Prometheus sums two instances, and the dashboard keeps guests from hosts") {
  const auto program = find_server("prometheus");
  if (!program)
    return skip("prometheus is not here");
  std::array<Instance, 2> instances;
  Opposite opposite{instances[0]};
  opposite.catch_up();
  const Started named{ergon_with({"monitor", hostile_name, "-i", "50ms", "--prometheus", "0"})};
  const Words alike{instances[0].address, instances[1].address};

  const RealPrometheus prometheus{*program,
                                  alike + Words{opposite.address(), served_address(named)}};
  const auto await = [&](const std::string& condition) {
    REQUIRE_MESSAGE(eventually([&] {
                      opposite.catch_up();
                      std::this_thread::sleep_for(std::chrono::milliseconds{50});
                      return !prometheus.query(condition).empty();
                    }),
                    condition);
  };
  await("count(ergon_target_cpu_seconds_total) == 4");
  const double used = run(instances[0].program({"spin", "150"})).cpu_seconds() +
                      run(instances[1].program({"spin", "250"})).cpu_seconds();
  await(fmt::format("count(ergon_last_tick_timestamp_seconds > {}) == 4",
                    prometheus.number("vector(time() + 0.2)")));

  const auto both = fmt::format(R"({{instance=~"{}"}})", fmt::join(alike, "|"));
  const double seconds = prometheus.number("sum(ergon_target_cpu_seconds_total" + both + ")");
  const double joules = prometheus.number("sum(ergon_target_energy_joules_total" + both +
                                          R"( and {device="package"}))");
  check_dashboard(prometheus, alike, opposite);
  const auto odd = prometheus.query(R"(ergon_target_cpu_seconds_total{target=~"(?s)=.*"})");
  CHECK(odd.at(0)["metric"]["target"] == "=a b,\"c\"\\\n\\x1b[2J\\xff</script>{é}\\");

  double seconds_written = 0;
  double joules_written = 0;
  for (auto& instance : instances) {
    const auto summary = summary_of(instance.monitor.stop().out, instance.program.name());
    seconds_written += summary["cpu_seconds"].get<double>();
    joules_written += summary["joules"].get<double>();
  }
  CHECK(seconds == near(seconds_written, 1e-6));
  CHECK(joules == near(joules_written, 1e-6));
  if (permitted({"perf"}))
    CHECK(seconds == near(used, 0.1));
}

TEST_CASE("promtool accepts a page with every kind of figure") {
  const Started ergon{ergon_with({"monitor",
                                  "--all",
                                  "--pid",
                                  std::to_string(::getpid()),
                                  "--by",
                                  "process",
                                  "-i",
                                  "20ms",
                                  "-e",
                                  "page-faults,disk-read-bytes,disk-write-bytes",
                                  "--per-core",
                                  "--aggregate",
                                  "max",
                                  "--carbon-intensity",
                                  "200",
                                  "--expression",
                                  "twice=2*cpu_seconds",
                                  "--meter",
                                  "wall=command:echo 50",
                                  "--prometheus",
                                  "0"})};
  const auto page = scrape_after_ticks(served_address(ergon));
  for (const std::string part : {"ergon_aggregate_", "ergon_target_info", "co2e_grams_total",
                                 "name=\"twice\"", "ticks_merged", "restarts", "readings_lost"})
    CHECK_MESSAGE(contains(page, part), part);
  check_with_promtool(page);
}

TEST_CASE("an expression is accumulated only if that gives its value on the totals") {
  const std::map<std::string, bool> adds_up{{"linear=3*seconds - cpu_seconds/2", true},
                                            {"twice=2*linear", true},
                                            {"ratio=cpu_seconds/seconds", false},
                                            {"percent=100*ratio", false},
                                            {"offset=seconds+1", false},
                                            {"capped=min(seconds,1e6)", false},
                                            {"greater=max(seconds,cpu_seconds)", false}};
  Words arguments{"monitor", "--all", "-i", "10ms", "--backend", "procfs", "--prometheus", "0"};
  for (const auto& [expression, adds] : adds_up)
    arguments = arguments + Words{"--expression", expression};
  const Started ergon{ergon_with(arguments)};
  const auto page = scrape_after_ticks(served_address(ergon));
  for (const auto& [expression, adds] : adds_up) {
    const auto name = fmt::format("{{name=\"{}\"}}", expression.substr(0, expression.find('=')));
    CHECK(contains(page, "ergon_machine_value" + name));
    CHECK_MESSAGE(contains(page, "ergon_machine_value_accumulated" + name) == adds, expression);
  }
}

TEST_CASE("a bare port is open on loopback alone, and a scrape measures nothing") {
  Started ergon{ergon_with({"monitor", "--all", "-i", "24h", "--prometheus", "0"}), User::ordinary};
  const auto address = served_address(ergon);
  const auto port = address.substr(address.find(':') + 1);
  const auto listening = fmt::format(":{:04X} 00000000:0000 0A", std::stoi(port));
  CHECK(times_in(content_of("/proc/net/tcp"), listening) == 1);
  CHECK(contains(content_of("/proc/net/tcp"),
                 fmt::format("{:08X}", htonl(INADDR_LOOPBACK)) + listening));
  REQUIRE(eventually([&] { return contains(scrape(address), "\nergon_info"); }));
  const auto page = scrape(address);
  CHECK(scrape(address) == page);
  CHECK(ask({.url = "http://" + address + "/other"}).status == 404);
  CHECK(ask({.url = "http://" + address + "/metrics", .body = "x"}).status == 405);

  const auto second = run(ergon_with({"monitor", "--all", "--prometheus", port}), User::ordinary);
  CHECK(second.status == 1);
  CHECK(contains(second.err, "Address already in use"));
  CHECK(terminate(ergon).out == "");
  for (const std::string wrong : {"", "http", "65536", "-1", "127.0.0.1"})
    CHECK(run(ergon_with({"monitor", "--all", "--prometheus", wrong})).status == 2);
}

TEST_CASE("clients that stall hold up neither the ticks nor a scraper, nor many descriptors") {
  Started ergon{ergon_with({"monitor", "--by", "process", "-i", "20ms", "--prometheus", "0"})};
  const auto address = served_address(ergon);
  const auto sockets = [&] {
    return times_in(run({"ls", "-l", fmt::format("/proc/{}/fd", ergon.pid())}).out, "socket:");
  };
  std::list<Descriptor> clients;
  for (int round = 0; round < 40; ++round)
    for (const std::string_view text :
         {"", "GET /metr", "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n", "\xff\x01 nonsense\r\n\r\n"})
      ::send(clients.emplace_back(connect_to(address)).number(), text.data(), text.size(),
             MSG_NOSIGNAL);
  scrape_after_ticks(address);
  CHECK(eventually([&] { return sockets() < 40; }));
  terminate(ergon);
}

// The writer, against Debian's InfluxDB 1.x and against a server that misbehaves to order.

#include <ergon/reporters/fleet/influx.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/health.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/fleet/influx_request.hpp>
#include <ergon/tests/fleet/fleet.hpp>
#include <ergon/tests/sensors/system/http_server.hpp>

#include <csignal>
#include <fmt/format.h>
#include <random>
#include <set>

using namespace ergon;
using namespace ergon::test;
using namespace std::chrono_literals;

namespace {

/// Has the database `ergon`, which only `login` may use.
class RealInflux {
public:
  static constexpr auto login = "writer:open sesame";

  explicit RealInflux(std::string program) : program_{std::move(program)} {
    start();
    query("CREATE USER writer WITH PASSWORD 'open sesame' WITH ALL PRIVILEGES");
    query("CREATE DATABASE ergon");
  }

  void start() {
    server_.emplace(influx_server(program_, folder_, address_));
    REQUIRE(eventually([&] { return ask({.url = "http://" + address_ + "/ping"}).succeeded(); }));
  }

  void stop() {
    server_->signal(SIGTERM);
    server_->finish();
  }

  [[nodiscard]] std::string url() const { return "http://" + address_ + "?db=ergon"; }

  /// Returns the rows of the answer, each of which starts with its time.
  Json query(const std::string& text) const { // NOLINT(modernize-use-nodiscard)
    const auto reply = ask({.url = "http://" + address_ + "/query?db=ergon&epoch=ns",
                            .body = form_field("q", text),
                            .basic_credentials = login});
    REQUIRE_MESSAGE(reply.succeeded(), reply.body);
    return Json::parse(reply.body).value("/results/0/series/0/values"_json_pointer, Json::array());
  }

private:
  std::string program_;
  Scratch folder_;
  std::string address_ = free_address();
  std::optional<Started> server_;
};

/// A writer with one reporter, whose server takes all until it is told otherwise.
struct Writing {
  explicit Writing(std::size_t buffer_bytes = 1 << 20)
      : writer{{server.url + "?org=lab&bucket=b", "s3cret", "box", buffer_bytes, 5ms, 30s}} {
    dynamic_cast<HealthWatcher&>(*reporter).watch({&heard});
  }

  void await_requests(std::size_t count) const {
    REQUIRE(eventually([&] { return server.requests().size() >= count; }));
  }

  [[nodiscard]] std::string sent_since(std::size_t first) const {
    const auto requests = server.whole_requests();
    return fmt::to_string(fmt::join(std::span{requests}.subspan(first), ""));
  }

  HttpServer server{"", 204};
  Heard heard;
  InfluxWriter writer;
  std::unique_ptr<Reporter> reporter = start_reporter(writer.reporter("m"));
};

void check_any_name_is_stored(const RealInflux& influx) {
  constexpr std::string_view letters = "\\\\\\ ,=\"'#\n\r\t\x1b\xff"
                                       "ax5c";
  std::mt19937 random{1}; // NOLINT(*-random-generator-seed)
  Words names{hostile_name};
  while (names.size() < 500)
    std::ranges::generate(names.emplace_back(1 + random() % 6, ' '),
                          [&] { return letters[random() % letters.size()]; });
  const InfluxWriter writer{{.url = influx.url(), .token = RealInflux::login, .patience = 30s}};
  const auto reporter = start_reporter(writer.reporter("names"));
  reporter->report(tick_of(names, 1));
  reporter->finish({});
  const auto rows = influx.query("SELECT target, joules FROM ergon_target WHERE monitor = 'names'");
  std::set<std::string> stored;
  for (const auto& row : rows)
    stored.insert(row[1].get<std::string>());
  CHECK(stored.size() == names.size());
  CHECK(stored.contains(R"(=a b,"c"\x5c\x0a\x1b[2J\xff</script>{é}\x5c)"));
}

} // namespace

TEST_CASE("InfluxDB gets every point, though it stops for a while and the password was wrong") {
  const auto server = find_server("influxd");
  if (!server)
    return skip("influxd is not here");
  RealInflux influx{*server};
  const Program program;
  const Scratch scratch;
  scratch.write("token", "writer:wrong\n");
  const auto config = scratch.write("conf", "influx-token-file = token\ninflux = " + influx.url());
  Watching monitor{{"auto"}, {program.name(), "--all", "-e", "page-faults", "--config", config}};
  monitor.process().await_err("status 401");
  scratch.write("token", std::string{RealInflux::login} + "\r\n");
  monitor.process().signal(SIGHUP);
  monitor.process().await_err("takes points again");
  influx.stop();
  monitor.process().await_err("connect to server");
  Started workload{program({"spin", "200", "faults", "1000", "say", "done", "wait"})};
  workload.await_out("done");
  influx.start();
  const auto results = monitor.stop();

  for (const auto& [measurement, row] :
       {std::pair{"ergon_target", program.name()}, {"ergon_machine", "machine"}}) {
    const auto summary = summary_of(results.out, row);
    const auto sums =
        influx
            .query(fmt::format(
                R"(SELECT sum(interval_ns), sum(cpu_seconds), sum(joules), sum("counters.page-faults") FROM {})",
                measurement))
            .at(0);
    CHECK(sums[1] == summary["interval_ns"]);
    CHECK(sums[2].get<double>() == near(summary["cpu_seconds"], 1e-6));
    CHECK(sums[3].get<double>() == near(summary["joules"], 1e-6));
    CHECK(sums[4] == summary["counters"]["page-faults"]);
    CHECK_FALSE(summary["stats"].contains("points_dropped"));
  }
  CHECK(cpu_in(results, program.name()) >= 0.19);
  CHECK(influx.query("SELECT sum(writes_retried) FROM ergon_health").at(0)[1] >= 2);
  CHECK_FALSE(contains(results.out + results.err, "sesame"));
  check_any_name_is_stored(influx);
}

TEST_CASE("the 2.x API gets its path, its token and a point for each row") {
  const Writing writing;
  writing.reporter->report(tick_of({"my app"}, 1));
  writing.reporter->finish({});
  CHECK(writing.server.requests() == Words{"POST /api/v2/write?org=lab&bucket=b HTTP/1.1"});
  const auto request = writing.sent_since(0);
  CHECK(contains(request, "\r\nAuthorization: Token s3cret\r\n"));
  CHECK(request.substr(request.find("\r\n\r\n") + 4) ==
        "ergon_target,guest=false,host=box,kind=app,monitor=m,target=my\\ app "
        "interval_ns=2000000000i,cpu_seconds=1,joules=3,watts=1.5,power_source=\"attributed\" "
        "1700000002000000000\n");
}

TEST_CASE("while the server stalls, the oldest points make room and each is counted") {
  constexpr std::size_t room = 10'000;
  Writing writing{room};
  writing.server.answer(HttpServer::never_answer);
  writing.reporter->report(tick_of({"web"}, 0));
  writing.await_requests(1);
  for (int number = 1; number < 1000; ++number)
    writing.reporter->report(tick_of({"web"}, number));
  const auto unanswered = writing.server.requests().size();
  writing.server.answer(204);
  writing.reporter->finish({});
  const auto sent = writing.sent_since(unanswered);
  CHECK(sent.size() < room + 1000);
  CHECK(contains(sent, " 1700001998000000000\n"));
  CHECK(times_in(sent, "ergon_target") + writing.heard.times(Anomaly::points_dropped) == 1000);
  CHECK(writing.heard.said("oldest points are being dropped"));
}

TEST_CASE("a write is tried again after a failure, halved if too large, and dropped if refused") {
  for (const auto& [status, reply, dropped] :
       {std::tuple{503, "", 0U},
        {429, "", 0U},
        {404, "", 0U},
        {301, "", 0U},
        {400, "bad", 4U},
        {422, "partial write: field type conflict dropped=3", 3U},
        {413, "", 4U}}) {
    INFO(std::to_string(status));
    Writing writing;
    writing.server.answer(status, reply);
    writing.reporter->report(tick_of({"a", "b", "c", "d"}, 1));
    if (dropped == 0) {
      writing.await_requests(2);
      writing.server.answer(204);
    }
    writing.reporter->finish({});
    CHECK(writing.heard.times(Anomaly::points_dropped) == dropped);
    CHECK((writing.heard.times(Anomaly::writes_retried) >= 2) == (dropped == 0));
    CHECK(times_in(writing.server.whole_requests().back(), "ergon_target") ==
          (status == 413 ? 1 : 4));
  }
}

TEST_CASE("points that never arrive fail the monitor at its end, with their number") {
  const HttpServer server{"", HttpServer::never_answer};
  const InfluxWriter writer{{.url = server.url + "?db=x", .patience = 20ms}};
  const auto reporter = start_reporter(writer.reporter());
  reporter->report(tick_of({"a", "b"}, 1));
  CHECK_THROWS_WITH_AS(reporter->finish({}), doctest::Contains{"2 points did not reach"},
                       FatalError);
}

TEST_CASE("ticks go on while InfluxDB stalls") {
  HttpServer server{"", HttpServer::never_answer};
  Watching monitor{{"auto", User::ordinary}, {"--all", "--influx", server.url + "?db=x"}};
  REQUIRE(eventually([&] { return !server.requests().empty(); }));
  for (int tick = 0; tick < 5; ++tick)
    monitor.await_tick();
  server.answer(204);
  CHECK_FALSE(summary_of(monitor.stop().out, "machine")["stats"].contains("points_dropped"));
}

TEST_CASE("a URL may name the server or its write path, and holds no secret") {
  for (const std::string path : {"", "/", "/write"})
    CHECK(fleet::influx_write_url("http://h:1" + path + "?db=x&rp=y") ==
          "http://h:1/write?db=x&rp=y");
  for (const std::string path : {"", "/api/v2", "/api/v2/write/"})
    CHECK(fleet::influx_write_url("https://h/sub" + path + "?org=o&bucket=b") ==
          "https://h/sub/api/v2/write?org=o&bucket=b");
  for (const std::string url :
       {"", "h:1?db=x", "file:///x?db=x", "http://?db=x", "http://h",
        "http://h?db=", "http://h?db=x&bucket=y", "http://h?db=x&precision=s", "http://h?db=a b",
        "http://u:s3cret@h?db=x", "http://h?db=x&p=s3cret", "http://h?bucket=x&Token=s3cret"}) {
    INFO(url);
    std::string refusal;
    try {
      std::ignore = fleet::influx_write_url(url);
    } catch (const UsageError& error) {
      refusal = error.what();
    }
    CHECK(refusal.starts_with("--influx"));
    CHECK_FALSE(contains(refusal, "s3cret"));
  }
  CHECK_THROWS_AS(std::ignore = fleet::influx_request("http://h", "a\r\nHeader: b"), UsageError);
}

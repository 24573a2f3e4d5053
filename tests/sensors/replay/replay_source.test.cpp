#include <ergon/tests/sensors/replay/replayed.hpp>

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/replay/timestamp.hpp>
#include <ergon/tests/support/property.hpp>

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

using namespace ergon;
using namespace ergon::test;

namespace {

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string rapl_lines(int first, int last) {
  std::string text;
  for (int second = first; second <= last; ++second)
    text += rapl_line(second, second);
  return text;
}

void send_text(const Descriptor& to, std::string_view text) {
  REQUIRE(::write(to.number(), text.data(), text.size()) == std::ssize(text));
}

Descriptor connect_sensor(const ReplaySource& source) {
  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(source.port())), {htonl(INADDR_LOOPBACK)}};
  REQUIRE(::connect(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
          0);
  return socket;
}

/// Returns all that a replay gave, as text.
std::string described(const Replayed& replayed) {
  auto text = fmt::format("{} skipped\n", replayed.heard.times(Anomaly::input_records_skipped));
  for (const auto& frame : replayed.frames)
    for (const auto& [column, figures] : frame.series())
      for (std::size_t row = 0; row < figures.size(); ++row)
        text += fmt::format("{} {} {} {}\n", frame.tick.time_ns, frame.rows()[row].name,
                            column->name, figures[row].value);
  return text;
}

} // namespace

TEST_CASE("every layout of the same JSON gives the same ticks") {
  const auto lines = rapl_lines(1, 3);
  const auto list = with_replaced(lines, "\n{", ",{");
  const auto pretty = with_replaced(with_replaced(list, "{", "{\n  "), ":", " : ");
  for (const auto& text :
       {lines, with_replaced(lines, "\n", ""),
        "\xef\xbb\xbf" + with_replaced(lines, "\n", "\r\n\r\n"), "[" + list + "]",
        R"({"reports":[)" + list + "]}\n", "{\n \"reports\" : [\n" + pretty + "]\n}",
        with_replaced(lines, "000}", "000.0}"),
        with_replaced(
            with_replaced(lines, R"("timestamp":)", R"("timestamp":{"$date":{"$numberLong":")"),
            R"(,"sensor")", R"("}},"sensor")")}) {
    CAPTURE(text);
    const Replayed replayed{text};
    CHECK(replayed.joules() == Joules{1, 2, 3});
    CHECK(replayed.heard.times(Anomaly::input_records_skipped) == 0);
  }
}

TEST_CASE("CSV as spreadsheets save it gives the same ticks") {
  const std::string clean = "timestamp,sensor,target,socket,cpu,RAPL_ENERGY_PKG\n"
                            "1000,h,all,0,0,4294967296\n2000,h,all,0,0,8589934592\n";
  for (const auto& text :
       {clean, "\xef\xbb\xbf" + with_replaced(clean, "\n", "\r\n"),
        with_replaced(clean, "\n", "\r"), "sep=;\n" + with_replaced(clean, ",", ";"),
        with_replaced(clean, ",", "\t"), "My server\n\n" + with_replaced(clean, "\n", "\n,,,\n"),
        with_replaced(clean, ",", " , "),
        with_replaced(clean, "timestamp,sensor", R"("Timestamp",SENSOR)"),
        with_replaced(clean, "2000",
                      clean.substr(0, clean.find('\n')) + "\n1970-01-01 00:00:02Z")}) {
    CAPTURE(text);
    const Replayed replayed{text};
    CHECK(replayed.joules() == Joules{1, 2});
    CHECK(replayed.heard.times(Anomaly::input_records_skipped) == 0);
  }
}

TEST_CASE("a missing count is unknown, and leaves a sum over CPUs partial") {
  const Replayed replayed{std::string{"timestamp,sensor,target,socket,cpu,cycles\n"
                                      "1000,h,a,0,0,NA\n1000,h,a,0,1.0,5\n1000,h,b,0,0,\n"}};
  CHECK(replayed.cycles(0, 4).value == 5);
  CHECK(replayed.cycles(0, 4).marks == Mark::partial);
  CHECK_FALSE(replayed.cycles(0, 5).known());
  CHECK(replayed.heard.said("1 s is assumed"));
}

TEST_CASE("timestamps are read in each usual spelling, and refused where they are unsure") {
  for (const auto* text : {"2021-01-13T09:51:22.630", "2021-01-13 09:51:22.630000Z",
                           "2021-01-13T04:21:22.63-05:30", "1610531482630", "1610531482630.0",
                           "1610531482.63", "1610531482630000", "1610531482630000000"}) {
    CAPTURE(text);
    CHECK(replay::time_of_text(text) == 1'610'531'482'630'000'000);
  }
  for (const auto* text :
       {"01/02/2021 09:51:22", "2021-02-30T00:00:00", "1.61053E+12", "-5", "", "99999999999999"})
    CHECK_THROWS_AS((void)replay::time_of_text(text), Error);
}

TEST_CASE("a broken record is counted and named, and costs only itself") {
  const auto fourth = rapl_line(4, 4);
  for (const auto& [broken, cause] : std::vector<std::pair<std::string, std::string>>{
           {fourth.substr(0, 30) + "\n", "is not a whole JSON object"},
           {fourth.substr(0, fourth.find("\"0\"")) + "\n", "is not a whole JSON object"},
           {"sensor restarted\n", "'sensor restarted' is not a whole JSON object"},
           {with_replaced(fourth, "PKG\":", "PKG\":-"), "which no counter can give"},
           {with_replaced(fourth, "\"target\"", "\"name\""), "there is no 'target'"},
           {"{\"a\":" + std::string(5000, '[') + std::string(5000, ']') + "}\n", "too deep"}}) {
    CAPTURE(broken);
    const Replayed replayed{rapl_lines(1, 3) + broken + rapl_line(5, 5)};
    CHECK(replayed.joules() == Joules{1, 2, 3, 5});
    CHECK(replayed.heard.times(Anomaly::input_records_skipped) == 1);
    CHECK(replayed.heard.said("in0, line 4: "));
    CHECK(replayed.heard.said(cause));
  }
}

TEST_CASE("an input with nothing usable is an error that names the cause") {
  const std::string header = "timestamp,sensor,target,socket,cpu,cycles\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "there is no tick to replay in"},
           {header, "there is no tick to replay in"},
           {"hello\n", "line 1: 'hello' is neither JSON nor a CSV header"},
           {std::string{"\x1f\x8b\x08\0\0", 5}, "is not UTF-8 text"},
           {"{\"a\":1}", "neither an HWPC report nor a row of Ergon's"},
           {header + "1,h,a,0,0,1.234\n", "line 2: 'cycles' is '1.234', but a count is whole"},
           {header + "1,h,a,0,0\n", "line 2: the row has 5 cells, but the header has 6"},
           {header + "1,h,\"a,0,0,1\n", "line 2: a quote is never closed"},
           {"{\"a\":\"" + std::string(40 << 20, 'x'), "a record is larger than 16 MiB"}})
    CHECK_THROWS_WITH_AS(Replayed{text}, doctest::Contains(cause.c_str()), Error);
  CHECK_THROWS_WITH_AS(Replayed{ReplaySettings{{"no-such-file"}}},
                       "cannot read no-such-file: No such file or directory", Error);
}

TEST_CASE("lines read by their shape give what the parser gives") {
  check_property([] {
    const auto start = rapl_lines(1, 3) + core_line(2, "a", 5, 0.5) + core_line(3, "a", 6, 0.75);
    auto line = *rc::gen::element(rapl_line(4, 4), core_line(4, "bb", 70, 1));
    const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, line.size() - 1));
    line.replace(at, *rc::gen::inRange<std::size_t>(0, 2),
                 *rc::gen::element<std::string>("", "0", "7", ".0", ".5", "e1", "-", "\\", "\\n",
                                                "\xff", "é", " ", "x"));
    // No line has the shape of one with another number of spaces.
    const auto outcome = [&](const std::string& last) {
      try {
        return described(Replayed{start + last});
      } catch (const UsageError& error) {
        return std::string{error.what()};
      }
    };
    RC_ASSERT(outcome(line) == outcome("  " + line));
  });
}

TEST_CASE("ticks are put in order, and what comes too late or twice is counted") {
  const Replayed swapped{rapl_line(2, 2) + rapl_line(3, 3) + rapl_line(1, 1) + rapl_line(2, 2)};
  CHECK(swapped.joules() == Joules{1, 2, 3});
  CHECK(swapped.heard.times(Anomaly::input_records_skipped) == 1);

  const Replayed late{rapl_lines(2, 100) + rapl_line(1, 1)};
  CHECK(late.frames.size() == 99);
  CHECK(late.heard.times(Anomaly::input_records_late) == 1);
}

TEST_CASE("long inputs are merged in any order, whether they follow or overlap each other") {
  std::string cores;
  for (int second = 1; second <= 2000; ++second)
    cores += core_line(second, fmt::format("job{}", second), second, 0.5);
  const Replayed replayed{std::vector{rapl_lines(1001, 2000), cores, rapl_lines(1, 1000)}};
  REQUIRE(replayed.frames.size() == 2000);
  std::size_t right = 0;
  for (std::size_t tick = 0; tick < 2000; ++tick) {
    const auto& frame = replayed.frames[tick];
    right += package_joules_of(frame) == static_cast<double>(tick + 1) &&
             replayed.cycles(tick, 4).value == package_joules_of(frame) &&
             frame.rows() == *make_rows({{Kind::container, fmt::format("job{}", tick + 1)}});
  }
  CHECK(right == 2000);
}

TEST_CASE("a folder stands for its files") {
  const Scratch scratch;
  scratch.write("core", core_line(1, "a", 5, 0.5));
  scratch.write("rapl", rapl_line(1, 7));
  const Replayed replayed{ReplaySettings{{scratch.path()}}};
  CHECK(replayed.joules() == Joules{7});
  CHECK(replayed.cycles(0, 4).value == 5);
}

TEST_CASE("hosts are never mixed") {
  const std::vector texts{rapl_line(1, 1, "a") + rapl_line(1, 2, "b") + rapl_line(1, 3, "c")};
  CHECK(Replayed{texts, {.sensor = "b"}}.joules() == Joules{2});
  CHECK_THROWS_WITH_AS(
      Replayed{texts},
      "the input has reports of several sensors ('a', 'b', 'c'); choose one with --sensor",
      UsageError);
  CHECK_THROWS_WITH_AS((Replayed{texts, {.sensor = "d"}}),
                       "the input has no report of the sensor 'd', only of 'a', 'b', 'c'",
                       UsageError);
}

TEST_CASE("the union of Ergon's overlapping targets is the machine less the other row") {
  const std::string header = "time_ns,interval_ns,kind,target,cpu_seconds\n9,5,app,a,2\n9,5,pid,1,"
                             "2\n9,5,aggregate,sum,4\n";
  const Replayed with_machine{header + "9,5,other,other,1\n9,5,machine,machine,3\n"};
  CHECK(with_machine.frames.at(0).rows().size() == first_target_row + 2);
  CHECK(with_machine.seconds(0, targets_row).value == 2);
  const Replayed without{header};
  CHECK(without.seconds(0, targets_row).value == 4);
  CHECK_FALSE(without.seconds(0, machine_row).known());
  CHECK_THROWS_WITH_AS(Replayed(std::vector{header, rapl_line(1, 1)}),
                       doctest::Contains("cannot be replayed together"), Error);
}

TEST_CASE("a sensor can connect, break off in a report and come back") {
  const Descriptor stop{::eventfd(0, EFD_CLOEXEC)};
  ReplaySource source{{.inputs = {"listen:0"}, .stop = stop.number()}};
  Heard heard;
  const auto next_joules = [&] { return package_joules_of(source.next(heard).value()); };
  send_text(connect_sensor(source),
            with_replaced(rapl_lines(1, 2), "\n", "") + rapl_line(3, 3).substr(0, 50));
  CHECK(next_joules() == 1);
  CHECK(next_joules() == 2);
  CHECK(heard.times(Anomaly::input_records_skipped) == 1);

  send_text(connect_sensor(source), "GET / HTTP/1.0\r\n\r\n");
  const auto sensor = connect_sensor(source);
  send_text(sensor, rapl_lines(3, 4));
  CHECK(next_joules() == 3);
  CHECK(heard.said("closed a connection"));
  REQUIRE(::eventfd_write(stop.number(), 1) == 0);
  CHECK(next_joules() == 4);
  CHECK_FALSE(source.next(heard));

  CHECK_THROWS_WITH_AS(ReplaySource{{{fmt::format("listen:{}", source.port())}}},
                       doctest::Contains("Address already in use"), Error);
  CHECK_THROWS_AS(ReplaySource{{{"listen:70000"}}}, UsageError);
}

TEST_CASE("a pipe's ticks come while it is open, and a stop ends the wait") {
  const Scratch scratch;
  const auto path = scratch.path() / "pipe";
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  const Descriptor stop{::eventfd(0, EFD_CLOEXEC)};
  ReplaySource source{{.inputs = {path}, .stop = stop.number()}};
  const Descriptor pipe{::open(path.c_str(), O_WRONLY | O_CLOEXEC)};
  Heard heard;
  send_text(pipe, rapl_lines(1, 2));
  CHECK(package_joules_of(source.next(heard).value()) == 1);
  REQUIRE(::eventfd_write(stop.number(), 1) == 0);
  CHECK(package_joules_of(source.next(heard).value()) == 2);
  CHECK_FALSE(source.next(heard));
}

#include <ergon/sensors/energy/external_meter.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/sensors/energy/meter_rig.hpp>
#include <ergon/tests/sensors/system/http_server.hpp>

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>
#include <termios.h>

namespace ergon::test {

namespace {

void append_to(const std::filesystem::path& file, std::string_view text) {
  std::ofstream{file, std::ios::app} << text;
}

} // namespace

TEST_CASE_FIXTURE(MeterRig, "a bad --meter is a usage error that names the fix") {
  const auto file = write("watts", "1").string();
  for (const auto& [typed, message] : std::vector<std::pair<std::string, std::string>>{
           {"wall", "DOMAIN=SOURCE"},
           {"command:a --b=c", "DOMAIN=SOURCE"},
           {"wal=file:" + file, "did you mean 'wall'"},
           {"gpu=file:" + file, "did you mean 'gpu0'"},
           {"wall=flie:" + file, "did you mean 'file'"},
           {"wall=" + file, "did you mean 'file:" + file},
           {"wall=command:", "needs something after 'command:'"},
           {"wall=file:" + file + "x", "No such file or directory"},
           {"wall=file:" + path().string(), "is a folder"},
           {"wall=serial:" + file, "is no serial port"},
           {"wall=serial:" + file + "@11520", "did you mean '115200'"},
           {"wall=hwmon:ina226", "no chip in"},
           {"wall=http://127.0.0.1/#power", "write #/power"}}) {
    INFO(typed);
    CHECK_THROWS_WITH_AS((void)external_meter(typed, roots()), doctest::Contains{message.c_str()},
                         UsageError);
  }
  CHECK_THROWS_WITH(start({"wall=file:" + file, "wall=file:" + file}),
                    doctest::Contains{"given twice"});
}

TEST_CASE_FIXTURE(MeterRig, "declared meters replace the machine's own, and add up") {
  zone("intel-rapl:0", "package-0");
  start({"Package=file:" + write("a", "30").string(), "package=FILE:" + write("b", "12").string()});
  CHECK(comes_to_watts("package", 42));
  CHECK(frame.series().size() == 1);
}

TEST_CASE_FIXTURE(MeterRig, "a meter's file may be rewritten or replaced") {
  const auto file = write("watts", "9");
  start({"wall=file:" + file.string()});
  CHECK(comes_to_watts("wall", 9));
  write("watts", "95,5 W\r\n");
  CHECK(comes_to_watts("wall", 95.5));
  rename(write("new", "110\n120"), file);
  CHECK(comes_to_watts("wall", 120));
  CHECK(heard.times(Anomaly::meter_lines_skipped) == 0);
}

TEST_CASE_FIXTURE(MeterRig, "a meter's file may grow, and a half-written line waits") {
  std::string history = "time,watts\n";
  for (int i = 0; i < 2000; ++i)
    history += "1798900000,77\n";
  const auto file = write("log", history + "1798900001,40\n");
  start({"wall=file:" + file.string()});
  CHECK(comes_to_watts("wall", 40));
  append_to(file, "\n# restarted\noverload\n1798900002,1");
  CHECK(comes_to_say("gave 'overload'"));
  CHECK(comes_to_watts("wall", 40));
  append_to(file, "50\n");
  CHECK(comes_to_watts("wall", 150));
  CHECK(heard.times(Anomaly::meter_lines_skipped) == 1);
}

TEST_CASE_FIXTURE(MeterRig, "yesterday's file is no reading") {
  const auto file = write("log", "40\n");
  last_write_time(file, last_write_time(file) - std::chrono::hours{24});
  start({"wall=file:" + file.string()});
  CHECK(comes_to_say("last written over three minutes ago"));
  tick();
  CHECK_FALSE(reading("wall_joules").known());
  append_to(file, "50\n");
  CHECK(comes_to_watts("wall", 50));
}

TEST_CASE_FIXTURE(MeterRig, "a pipe serves one writer after another") {
  const auto pipe = path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  std::jthread first{[&] { append_to(pipe, "10\n"); }};
  start({"wall=file:" + pipe.string()});
  CHECK(comes_to_watts("wall", 10));
  append_to(pipe, std::string(10'000, '7') + "\n20");
  CHECK(comes_to_watts("wall", 20));
  CHECK(heard.times(Anomaly::meter_lines_skipped) == 1);
}

TEST_CASE_FIXTURE(MeterRig, "a serial meter is read at its baud rate") {
  const Descriptor terminal{::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  REQUIRE(::unlockpt(terminal.number()) == 0);
  const Worker meter{0.02, [&](const StopSignal&) {
                       [[maybe_unused]] const auto size = ::write(terminal.number(), "61.5W\r", 6);
                     }};
  start({fmt::format("wall=serial:{}@115200", ::ptsname(terminal.number()))});
  CHECK(comes_to_watts("wall", 61.5));
  termios mode{};
  ::tcgetattr(terminal.number(), &mode);
  CHECK(::cfgetispeed(&mode) == B115200);
}

TEST_CASE_FIXTURE(MeterRig, "a command that ends is run again, and its failure is named") {
  const auto file = write("watts", "33");
  start({"gpu0=command:cat " + file.string()});
  CHECK(comes_to_watts("gpu0", 33));
  remove(file);
  CHECK(comes_to_say("the gpu0 meter (command) failed: it exited with status 1"));
}

TEST_CASE_FIXTURE(MeterRig, "a command inherits nothing, and leaves nothing behind") {
  const Descriptor inheritable{::dup(STDOUT_FILENO)};
  const auto descriptors = list_directory("/proc/self/fd");
  const auto threads = list_directory("/proc/self/task").size();
  start({fmt::format("wall=command:trap '' TERM; sleep 600 & echo $$ $! > {}/pids; echo 5; "
                     "exec sleep 600",
                     path().string())});
  REQUIRE(comes_to_watts("wall", 5));
  int shell = 0;
  int child = 0;
  std::ifstream{path() / "pids"} >> shell >> child;
  CHECK(::getpgid(child) == shell);
  CHECK(eventually([&] {
    return list_directory(fmt::format("/proc/{}/fd", shell)) == Names{"0", "1", "2"} &&
           content_of(fmt::format("/proc/{}/status", shell)).find("SigBlk:\t0000000000000000") !=
               std::string::npos;
  }));

  sensor->stop(1);
  CHECK(::kill(shell, 0) == -1);
  CHECK(eventually([&] { return content_of(fmt::format("/proc/{}/cmdline", child)).empty(); }));
  CHECK(list_directory("/proc/self/fd") == descriptors);
  CHECK(eventually([&] { return list_directory("/proc/self/task").size() <= threads; }));

  sensor->start(1, {}, heard);
  CHECK(comes_to_watts("wall", 5));
}

TEST_CASE_FIXTURE(MeterRig, "an HTTP meter follows a JSON pointer") {
  const HttpServer server{R"({"meters":[{"power":41.5,"text":"0,25 kW"}]})"};
  const HttpServer plain{"17 W\n"};
  start({"wall=" + server.url + "/status?id=0#/meters/0/power",
         "psys=" + server.url + "/status?id=0#/meters/0/text", "package=" + plain.url,
         "dram=" + server.url + "/status?id=0#/meters/1"});
  CHECK(comes_to_watts("wall", 41.5));
  CHECK(comes_to_watts("psys", 250));
  CHECK(comes_to_watts("package", 17));
  CHECK(server.requests().at(0) == "GET /status?id=0 HTTP/1.1");
  CHECK(comes_to_say("the dram meter (http) failed: the reply has nothing at #/meters/1"));
  CHECK_FALSE(reading("dram_joules").known());
}

TEST_CASE_FIXTURE(MeterRig, "a server that hangs holds up no tick") {
  const HttpServer server{"", HttpServer::never_answer};
  start({"wall=" + server.url + "#/power"});
  tick();
  CHECK_FALSE(reading("wall_joules").known());
  CHECK(heard.times(Anomaly::meter_reads_failed) == 2);
}

} // namespace ergon::test

#include <ergon/tests/app/live/live.hpp>
#include <ergon/tests/support/own_cgroups.hpp>
#include <ergon/tests/support/tmux.hpp>

#include <csignal>
#include <fmt/format.h>

using namespace ergon;
using namespace ergon::test;

namespace {

Words quick_top(const Words& more = {}) {
  return ergon_with(Words{"top", "-i", "100ms", "--tdp", "100"} + more);
}

/// Returns the words of the table's first row that starts with a name, after that name.
Words cells_of(const std::string& screen, const std::string& name) {
  const auto start = screen.find("\n " + name + ' ', screen.find(" NAME"));
  if (start == std::string::npos)
    return {};
  auto rest = std::string_view{screen}.substr(start + name.size() + 2);
  Words cells;
  for (auto line = take_until(rest, '\n'); !trim(line).empty();)
    cells.emplace_back(take_word(line));
  return cells;
}

/// Of a row of applications or containers.
enum TopCell : std::size_t { processes_cell, watts_cell, joules_cell, cpu_cell };

double number_in(const std::string& screen, const std::string& name, std::size_t cell) {
  const auto cells = cells_of(screen, name);
  return cell < cells.size() ? parse_number<double>(cells[cell]).value_or(-1) : -1;
}

void await_order(const Tmux& tmux, const Program& first, const Program& second) {
  tmux.await_screen([&](const std::string& screen) {
    return contains(screen, second.name()) &&
           screen.find(first.name()) < screen.find(second.name());
  });
}

/// An interactive shell that has started `top`.
struct TopInShell {
  Scratch files;
  Tmux tmux{{"env", "PS1=prompt>", "dash", "-i"}, 100, 24};
  std::string modes;
  int pid = 0;

  explicit TopInShell(const Words& more = {}) {
    tmux.await("prompt>");
    modes = modes_now();
    const auto script =
        files.write("top", fmt::format("ulimit -c 0; echo $$ >{}/pid; exec {}",
                                       files.path().string(), fmt::join(quick_top(more), " ")));
    tmux.press({"sh " + script.string(), "Enter"});
  }

  void await_table() {
    tmux.await("WATTS");
    pid = parse_number<int>(content_of(files.path() / "pid")).value();
    CHECK(tmux.fact("#{alternate_on}#{cursor_flag}") == "10");
    CHECK(eventually([&] { return modes_now() != modes; }));
  }

  [[nodiscard]] std::string modes_now() const {
    return run({"stty", "-g", "-F", tmux.fact("#{pane_tty}")}).out;
  }

  /// dash never sets the terminal's modes, so what is found here is what `top` left.
  void check_given_back(int status) const {
    CHECK(eventually(
        [&] { return tmux.fact("#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}") == "010"; }));
    CHECK(eventually([&] { return modes_now() == modes; }));
    tmux.press({"echo status $?", "Enter"});
    tmux.await(fmt::format("status {}\n", status));
  }
};

} // namespace

TEST_CASE("ergon alone says how to start, and top without a terminal says what else to use") {
  CHECK(contains(run(ergon_with({})).err, "To start:\n  ergon top "));
  const auto piped = run(ergon_with({"top"}));
  CHECK(piped.status == 2);
  CHECK(piped.out.empty());
  CHECK(contains(piped.err, "needs a terminal"));
  CHECK(contains(piped.err, "ergon monitor --by app"));
  CHECK(contains(run(ergon_with({"top", "--sort", "wats"})).err, "did you mean 'watts'?"));
  CHECK(contains(run(ergon_with({"top", "nginx"})).err, "--filter nginx"));
}

TEST_CASE("top refuses a terminal that it cannot draw on") {
  for (const std::string type : {"dumb", "no-such-type"}) {
    const Tmux tmux{
        {"sh", "-c", fmt::format("TERM={} {} top; echo status $?; read x", type, ergon_program())},
        200,
        10};
    CHECK(contains(tmux.await("status 2"), "cannot draw on a terminal of the type '" + type));
  }
}

TEST_CASE("top shows the joules of a known load, and its threads with their states") {
  for (const auto user : {User::current, User::ordinary}) {
    const Program program;
    const Started load{program({"name-thread", "dozer", "say", "ready", "wait", "spin", "300",
                                "say", "spun", "wait", "spin", "60000"}),
                       user};
    load.await_out("ready");
    const Tmux tmux{quick_top({"--filter", program.name(), "--formula", "estimate"}), 150, 24,
                    user};
    tmux.await_screen(
        [&](const auto& screen) { return number_in(screen, program.name(), processes_cell) == 1; });
    load.send("x");
    load.await_out("spun");
    const double joules = 0.3 * 100 / static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
    const auto rested = tmux.await_screen([&](const auto& screen) {
      return number_in(screen, program.name(), watts_cell) == 0 &&
             number_in(screen, program.name(), joules_cell) > 0.9 * joules;
    });
    CHECK(number_in(rested, program.name(), joules_cell) == near(joules, 0.1));
    CHECK(contains(rested, "Source estimated"));
    CHECK(contains(rested, "FAULTS/s"));
    CHECK(contains(rested, "▁"));

    tmux.press({"Enter"});
    const auto threads = tmux.await("2 threads: 2 sleeping");
    CHECK(cells_of(threads, "dozer").at(1) == std::to_string(load.pid()));
    load.send("x");
    tmux.await("2 threads: 1 running, 1 sleeping");
    constexpr std::size_t thread_cpu_cell = 4;
    tmux.await_screen([&](const auto& screen) {
      return number_in(screen, program.name().substr(0, 15), thread_cpu_cell) > 0 &&
             number_in(screen, "dozer", thread_cpu_cell) == 0;
    });
    load.signal(SIGSTOP);
    tmux.await("2 threads: 2 stopped");
    load.signal(SIGKILL);
    tmux.await("1 thread: 1 ended");
  }
}

TEST_CASE("top sorts, filters, pauses, helps and turns to processes") {
  const auto family = fmt::format("top{}", ::getpid());
  const Program calm{family + "-a"};
  const Program busy{family + "-b"};
  const Started resting{calm({"wait"})};
  const Started working{busy({"spin", "60000"})};
  const Tmux tmux{quick_top(), 120, 24};
  tmux.await("WATTS▼");
  tmux.press({"/", "TOP" + family.substr(3) + "é", "BSpace", "Enter"});
  await_order(tmux, busy, calm);
  CHECK(cells_of(tmux.await("Filter: TOP"), "ergon").empty());
  tmux.press({"n"});
  await_order(tmux, calm, busy);
  tmux.press({"r"});
  await_order(tmux, busy, calm);
  tmux.press({">", ">", ">"});
  tmux.await("JOULES▼");

  tmux.press({"Space"});
  const auto paused = tmux.await("Space Resume");
  const auto ran_ns = [&] {
    return std::stod(content_of(fmt::format("/proc/{}/schedstat", working.pid())));
  };
  const double before_ns = ran_ns();
  REQUIRE(eventually([&] { return ran_ns() > before_ns + 3e8; }));
  CHECK(tmux.screen() == paused);
  working.signal(SIGSTOP);
  tmux.press({"Space"});
  tmux.await_screen([&](const auto& screen) {
    return number_in(screen, busy.name(), watts_cell) == 0 &&
           number_in(screen, busy.name(), joules_cell) >
               number_in(paused, busy.name(), joules_cell);
  });
  tmux.press({"z"});
  tmux.await_screen(
      [&](const auto& screen) { return number_in(screen, busy.name(), joules_cell) == 0; });

  tmux.press({"?"});
  CHECK(contains(tmux.await("Keys"), "pause the screen"));
  tmux.press({"Escape"});
  tmux.await("JOULES▼");
  tmux.press({"3"});
  tmux.await_screen(
      [&](const auto& screen) { return number_in(screen, calm.name(), 0) == resting.pid(); });
  tmux.press({"/", "nothing", "Enter"});
  tmux.await("Nothing matches");
  tmux.press({"Escape"});
  tmux.await_screen([](const auto& screen) {
    return !contains(screen, "Filter:") && !contains(screen, "Nothing");
  });
}

TEST_CASE("top lists a container, and its threads") {
  OwnCgroups cgroups{""};
  if (!cgroups)
    return skip("no cgroup can be made here");
  const auto id = fmt::format("{:c<64}", fmt::format("{:x}", ::getpid()));
  const auto folder = cgroups.folder("docker-" + id + ".scope");
  const Started load{{workload_program(), "name-thread", "boxed", "say", "ready", "wait"}};
  load.await_out("ready");
  move_to(folder, load.pid());
  const Scratch no_docker;
  const Tmux tmux{
      quick_top({"--filter", id.substr(0, 12), "--docker-socket", no_docker.path() / "none"}), 100,
      24};
  tmux.await("Nothing matches");
  tmux.press({"Tab"});
  tmux.await_screen(
      [&](const auto& screen) { return number_in(screen, id.substr(0, 12), processes_cell) == 1; });
  tmux.press({"Enter"});
  CHECK(contains(tmux.await("2 threads"), "boxed"));
}

TEST_CASE("names stay text in top, and wide ones keep the columns in line") {
  const auto family = fmt::format("n{}", ::getpid());
  const Program wide{family + "日本語"};
  const Program evil{family + "\x1b]2;owned\a\n\xff\u202e"};
  const Started first{wide({"wait"})};
  const Started second{evil({"name-thread", "\x1b[2J\"=", "say", "ready", "wait"})};
  second.await_out("ready");
  const auto escaped = family + R"(\x1b]2;owned\x07\x0a\xff\u{202e})";
  const Tmux tmux{quick_top({"--filter", family, "--sort", "name"}), 200, 24};
  const auto screen = tmux.await_screen(
      [&](const auto& seen) { return contains(seen, escaped) && contains(seen, wide.name()); });
  const auto bytes_to_count = [&](const std::string& name) {
    return screen.find(" 1 ", screen.find(name)) - screen.find(name);
  };
  CHECK(bytes_to_count(wide.name()) == bytes_to_count(escaped) + 3); // 3 bytes make 2 columns.
  tmux.press({"Enter"});
  tmux.await(R"(\x1b[2J"=)");
  CHECK(tmux.fact("#{pane_title}") != "owned");

  const Tmux ascii{Words{"env", "LC_ALL=C"} + quick_top({"--filter", family}), 200, 24};
  const auto plain = ascii.await(family + R"(\u{65e5}\u{672c}\u{8a9e})");
  CHECK(std::ranges::all_of(plain, [](char letter) { return (letter & 0x80) == 0; }));
}

TEST_CASE("top follows resizes, down to nothing and back") {
  const Tmux tmux{quick_top(), 140, 30};
  tmux.await("FAULTS/s");
  const auto resize = [&](int width, int height) {
    tmux.ask({"resize-window", "-x", std::to_string(width), "-y", std::to_string(height)});
  };
  resize(40, 8);
  const auto small = tmux.await_screen(
      [](const auto& screen) { return screen.starts_with(" 1 Apps") && contains(screen, "Quit"); });
  CHECK(contains(small, "WATTS"));
  CHECK(!contains(small, "FAULTS"));
  resize(1, 1);
  tmux.press({"Down", "?", "Down", "x", "Enter", "3"});
  resize(160, 40);
  tmux.await_screen([](const auto& screen) {
    return contains(screen, "FAULTS/s") && contains(screen, "PID") && screen.ends_with("Pause\n");
  });
}

TEST_CASE("top gives the terminal back however it ends") {
  for (const auto* key : {"q", "C-c"}) {
    TopInShell shell;
    shell.await_table();
    shell.tmux.press({key});
    shell.check_given_back(0);
  }
  for (const int number : {SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGABRT, SIGUSR1}) {
    CAPTURE(number);
    TopInShell shell;
    shell.await_table();
    ::kill(shell.pid, number);
    shell.check_given_back(number == SIGTERM || number == SIGHUP ? 0 : 128 + number);
  }
  const TopInShell refused{{"-e", "no-such-event"}};
  refused.tmux.await("unknown event");
  refused.check_given_back(2);
}

TEST_CASE("top gives the terminal back while it is suspended, and takes it again") {
  TopInShell shell;
  shell.await_table();
  shell.tmux.press({"C-z"});
  shell.check_given_back(128 + SIGTSTP);
  shell.tmux.press({"fg", "Enter"});
  shell.await_table();
  shell.tmux.press({"?"});
  shell.tmux.await("Keys");

  shell.tmux.press({"C-z"});
  shell.check_given_back(128 + SIGTSTP);
  shell.tmux.press({"bg; kill %1; wait %1; echo ended $?", "Enter"});
  shell.tmux.await("ended 0");
  shell.check_given_back(0);
}

TEST_CASE("top ends with its terminal, even if it ignores SIGHUP") {
  std::optional<Tmux> tmux;
  tmux.emplace(Words{"env", "--ignore-signal=HUP"} + quick_top(), 80, 24);
  tmux->await("WATTS");
  const auto status = "/proc/" + tmux->fact("#{pane_pid}") + "/stat";
  tmux.reset();
  CHECK(eventually(
      [&] { return !std::filesystem::exists(status) || contains(content_of(status), ") Z "); }));
}

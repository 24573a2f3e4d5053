#include <ergon/tests/support/browser.hpp>

#include <ergon/tests/page/story.hpp>

#include <fmt/format.h>

namespace ergon::test {

namespace {

/// A page in the one browser that all tests share. It must not complain.
struct Opened {
  Scratch folder;
  Browser& browser = shared();

  explicit Opened(const std::string& page) {
    browser.look({});
    browser.open(folder.write("page.html", page));
  }
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { CHECK(browser.complaints() == ""); }

  static Browser& shared() {
    static Browser browser;
    return browser;
  }

  /// Returns how far across a view of time a share of its range lies.
  [[nodiscard]] double across(const std::string& view, double share) const {
    return std::stod(browser.evaluate(fmt::format(
        "(190 + {} * (document.body.clientWidth - 206)) / document.querySelector('{}').clientWidth",
        share, view)));
  }

  [[nodiscard]] Browser::Spot spot(const std::string& view, double share, double down = 8) const {
    return {view, across(view, share), down};
  }

  [[nodiscard]] std::string tip(const Browser::Spot& spot, std::string_view part) const {
    browser.point_at(spot);
    return browser.await("#tooltip", part);
  }

  /// It reads a copy, since Chromium warns of a canvas that is read twice.
  [[nodiscard]] std::string pixel(const Browser::Spot& spot) const {
    return browser.evaluate(
        fmt::format("((c, copy) => (copy.drawImage(c, -Math.floor(c.width * {}), -{}), "
                    "copy.getImageData(0, 0, 1, 1).data.join()))"
                    "(document.querySelector('{}'), new OffscreenCanvas(1, 1).getContext('2d'))",
                    spot.across, spot.down, spot.element));
  }

  /// Searches a profile, and waits until its table holds a text.
  void seek(const std::string& section, std::string_view name, std::string_view text) const {
    browser.click({section + " input"});
    browser.type(name);
    browser.await(section + " tbody", text);
  }

  [[nodiscard]] std::string sections() const { return browser.text("h2"); }
};

std::string whole_story() {
  auto frames = story_ticks();
  add_story_threads(frames);
  add_story_samples(frames);
  return page_of(frames);
}

/// Makes a recording by `ergon VERB -o FILE ARGUMENTS`.
struct Made : Recorded {
  std::string html;

  Made(const std::string& verb, const Words& arguments) {
    const auto outcome = run(ergon_with(Words{verb, "-o", path} + arguments));
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    html = run(ergon_with({"report", path, "--html", "-"})).out;
  }
};

const std::string power_chart = "#charts canvas";
const std::string timeline = "#threads canvas";
const std::string flame = "#samples canvas";
constexpr double second_lane = 55;
constexpr double callees = 50;

} // namespace

TEST_CASE("a page shows each section that has data, and no other") {
  CHECK(Opened{whole_story()}.sections() == "Summary\nPower and counters\nThreads\nSamples");
  CHECK(Opened{page_of(story_ticks())}.sections() == "Summary\nPower and counters");
}

TEST_CASE("a chart stacks its targets, and paints what is unknown in a colour of its own") {
  auto frames = story_ticks();
  for (auto& figure : frames[5].series()[0].figures)
    figure = {};
  const Opened page{page_of(frames)};
  CHECK(page.pixel(page.spot(power_chart, 0.2, 100)) == "63,127,217,255");
  CHECK(page.pixel(page.spot(power_chart, 0.2, 50)) == "238,138,46,255");
  CHECK(page.pixel(page.spot(power_chart, 0.7, 100)).ends_with(",85"));
  CHECK(contains(page.tip(page.spot(power_chart, 0.2), "a\t3.000 W"), "b\t2.000 W"));
  CHECK(contains(page.tip(page.spot(power_chart, 0.7), "a\tunknown"), "5.0 s to 6.0 s"));
  CHECK(contains(page.browser.text("#summary tbody"), "15.00 J^+"));
}

TEST_CASE("the summary calls a mean a mean") {
  auto frames = story_ticks();
  const auto threads = make_column({Section::field, "threads", "", Total::mean});
  for (double count = 0; auto& frame : frames)
    frame.add(threads)[targets_row] = {++count};
  CHECK(contains(Opened{page_of(frames)}.browser.text(".card"), "mean threads\n4.500"));
}

TEST_CASE("a ratio is that of the totals, and is neither added up nor charted by the second") {
  const Scratch folder;
  const std::string file = folder.path() / "ratio.ergon";
  REQUIRE(run(ergon_with({"record", "-o", file, "-i", "10ms", "--expression",
                          "seven=(seconds*7)/seconds", "-e", "page-faults", "--", "sleep", "0.1"}))
              .status == 0);
  const Opened page{run(ergon_with({"report", file, "--html", "-"})).out};
  CHECK(contains(page.browser.text(".card"), "\nseven\n7"));
  page.browser.press("w");
  CHECK(contains(page.browser.await("#summary th", "mean seven"), "energy"));
  CHECK(page.browser.evaluate("parseFloat(document.querySelector('#summary td:last-child')"
                              ".textContent)") == "7");
}

TEST_CASE("a few unseen switches get a note, and other losses a warning") {
  const auto remarks = [](const std::string& name, int count, const std::string& style) {
    const Recorded recorded;
    recorded.write(story_ticks());
    recorded.alter(fmt::format("UPDATE stats SET value = {} WHERE name = '{}'", count, name));
    const recording::Reader reader{recorded.path};
    return Opened{page::of_recording(recording::CallStore{reader}, {}, "story")}.browser.text(
        "header " + style);
  };
  CHECK(contains(remarks("switches_missed", 20, ".note"), "unseen: switches_missed 20"));
  CHECK(remarks("switches_missed", 20, ".warning").empty());
  CHECK(contains(remarks("switches_missed", 2000, ".warning"), "switches_missed 2,000"));
  CHECK(contains(remarks("readings_lost", 1, ".warning"), "readings_lost 1"));
}

TEST_CASE("each chart has a switch") {
  const Opened page{whole_story()};
  const auto titles = [&] { return page.browser.text("#charts .track:not([hidden]) h3"); };
  page.browser.click({".switches :first-child"});
  CHECK(titles() == "CPU use");
  page.browser.look({.width = 900});
  page.browser.click({".switches :first-child"});
  CHECK(titles().starts_with("Power"));
  CHECK(
      eventually([&] { return page.pixel(page.spot(power_chart, 0.2, 100)) == "63,127,217,255"; }));
}

TEST_CASE("a range that is dragged out in one view updates all the others") {
  const Opened page{whole_story()};
  auto& browser = page.browser;
  CHECK(contains(browser.text(".card"), "32.00 J"));
  CHECK(contains(browser.text("#samples tbody"), "early"));
  browser.drag(page.spot(power_chart, 0.5), page.across(power_chart, 0.75));
  browser.await("#range", "2.000 s: 4.000 s to 6.000 s");
  browser.await(".card", "6.000 J");
  CHECK(contains(browser.text("#threads tbody"), "sleeper 11\ta\t0 s\t0 s\t2.000 s"));
  CHECK(!contains(browser.text("#samples tbody"), "early"));
  CHECK(contains(page.tip({flame, 0.9, callees}, "late"), "2.000 s (100.0%)"));
  CHECK(!contains(browser.text("body"), "≈"));

  // Half of a tick is an estimate.
  browser.drag(page.spot(timeline, 0), page.across(timeline, 0.25));
  CHECK(contains(browser.await(".card", "≈ 1.500 J"), "3.000 W"));
  browser.click({"#show-all"});
  browser.await(".card", "32.00 J");
}

TEST_CASE("the wheel, the keys and the overview zoom and move the range") {
  const Opened page{whole_story()};
  auto& browser = page.browser;
  browser.turn_wheel(page.spot(timeline, 0), -200, Browser::Held::control);
  browser.await("#range", "0.000 s to 4.000 s");
  browser.press("d");
  browser.await("#range", "0.500 s to 4.500 s");
  browser.drag(page.spot(timeline, 0.5), page.across(timeline, 0.25), Browser::Held::shift);
  browser.await("#range", "1.500 s to 5.500 s");
  browser.drag(page.spot("#overview", 0.5), page.across("#overview", 0.75));
  browser.await("#range", "3.500 s to 7.500 s");
  browser.press("Escape");
  browser.await("#range", "All 8.000 s");
  browser.press("w");
  browser.await("#range", "5.333 s:");
}

TEST_CASE("the timeline gives a state's waker, and leads to it") {
  const Opened page{whole_story()};
  auto& browser = page.browser;
  const auto running = page.spot(timeline, 0.49, second_lane);
  CHECK(page.pixel(running) == "63,178,111,255");
  CHECK(contains(page.tip(running, "sleeper 11: running on CPU 1"), "woken by\twaker 10"));
  browser.click(running);
  CHECK(contains(browser.await(".details", "wait for a CPU\t1.000 s"), "sleeper 11"));
  browser.click({".details .waker"});
  browser.await(".details", "waker 10: running on CPU 0");
  browser.click({"#threads input"});
  browser.type("sleeper");
  CHECK(browser.text("#threads tbody td:first-child") == "sleeper 11");
  CHECK(contains(browser.text("#range"), "All"));
}

TEST_CASE("the flame graph goes by time or by joules, zooms, and is searched") {
  const Opened page{whole_story()};
  auto& browser = page.browser;
  CHECK(contains(page.tip({flame, 0.1, callees}, "late"), "4.000 s (50.0%)"));
  browser.click({"#samples .choice :last-child"});
  CHECK(contains(page.tip({flame, 0.1, callees}, "early"), "9.000 J"));
  browser.click({flame, 0.1, callees});
  CHECK(contains(page.tip({flame, 0.95, callees}, "early"), "9.000 J"));
  browser.click({flame, 0.5, 10});

  browser.click({"#samples .choice :first-child"});
  browser.click({"#samples input"});
  browser.type("EAR");
  browser.await("#samples output", "1 function: 3.000 s (37.5%)");
  CHECK(browser.text("#samples tbody td:first-child") == "early");
  CHECK(page.pixel({flame, 0.7, callees - 8}) == "255,197,61,255");
  CHECK(page.pixel({flame, 0.3, callees - 8}) == "241,243,246,255");
}

TEST_CASE("the flat profile sorts by any column, either way") {
  const Opened page{whole_story()};
  const auto names = [&] { return page.browser.text("#samples tbody td:first-child"); };
  CHECK(names().starts_with("late\nearly\nmain"));
  page.browser.click({"#samples th:last-child button"});
  CHECK(names().starts_with("main\n"));
  page.browser.click({"#samples th:first-child button"});
  CHECK(names().ends_with("early\nlate\nmain"));
  page.browser.click({"#samples th:first-child button"});
  CHECK(names().starts_with("main\nlate\nearly"));
}

TEST_CASE("a page follows the dark theme, and fits a narrow window") {
  const Opened page{whole_story()};
  const auto asleep = [&] { return page.pixel({timeline, 0.9, second_lane}); };
  CHECK(asleep() == "230,234,240,255");
  page.browser.look({.width = 380, .dark = true});
  CHECK(eventually([&] { return asleep() == "42,48,58,255"; }));
  CHECK(page.browser.evaluate("document.documentElement.scrollWidth <= innerWidth") == "true");
}

TEST_CASE("a thinned timeline says so, and still has all the running time") {
  auto frames = story_ticks();
  SchedBatch batch{.threads = {{10, 10, "busy"}}};
  for (auto ns = story_start_ns; ns < story_start_ns + second_ns; ns += 3200) {
    batch.events.push_back(SchedEvent::switched(ns, 0, 0, ThreadState::runnable, 10));
    batch.events.push_back(SchedEvent::switched(ns + 800, 0, 10, ThreadState::sleeping, 0));
  }
  frames[0] = with_batch(frames[0], std::move(batch));
  const Opened page{page_of(frames)};
  CHECK(contains(page.browser.text("#threads .note"), "Thinned to fit: in 1 thread"));
  page.browser.drag(page.spot(timeline, 0), page.across(timeline, 0.5));
  CHECK(contains(page.browser.await("#threads .note", "--from 0s --to 4s"), "Thinned"));
  CHECK(contains(page.browser.text("#threads tbody"), "250.0 ms"));
  CHECK(contains(page.tip(page.spot(timeline, 0.1, 33), "states, joined to fit"), "running"));
}

TEST_CASE("names stay text") {
  const std::string name = "</script><!--<img src=x onerror=alert(1)>\"'\\ &amp;";
  auto frames = story_ticks(name + "\x1b[2J\n\xff");
  add_story_threads(frames, name);
  add_story_samples(frames, name, name);
  const Opened page{page_of(frames, {}, name)};
  CHECK(page.browser.text("h1") == name);
  CHECK(contains(page.browser.text("#summary tbody"), name + "\\x1b[2J\\x0a\\xff"));
  CHECK(contains(page.browser.text("#threads tbody"), name + " 10"));
  CHECK(contains(page.browser.text("#samples tbody"), name));
  CHECK(page.tip({flame, 0.7, callees}, "3.000 s").starts_with(name));
  CHECK(page.browser.evaluate("document.images.length") == "0");
}

TEST_CASE("the page's policy refuses markup, and anything that it would have to load") {
  const Opened page{page_of(story_ticks())};
  CHECK_THROWS_WITH(page.browser.evaluate("document.body.innerHTML = '<b>'"),
                    doctest::Contains("TrustedHTML"));
  CHECK(page.browser.evaluate("fetch('data:,text').then(() => 'loaded', () => 'refused')") ==
        "refused");
  CHECK(contains(page.browser.complaints(), "Content Security Policy"));
}

TEST_CASE("the page of a real recording has its threads, its samples and the text's CPU time") {
  if (!as_root_or_skip("recording thread states"))
    return;
  const Made real{"record",
                  {"--threads", "--samples", "-i", "50ms", "--", workload_program(), "threads", "3",
                   "50", "naps", "50"}};
  const auto summary =
      json_lines(run(ergon_with({"report", real.path, "--format", "json"})).out).at(0);
  CHECK(data_of(real.html)["ticks"]["rows"][0]["totals"][0].get<double>() ==
        doctest::Approx(summary["cpu_seconds"].get<double>()));
  const Opened page{real.html};
  CHECK(page.sections().starts_with("Summary\nPower and counters\nThreads\nSamples"));
  CHECK(page.browser.evaluate("document.querySelectorAll('#threads tbody tr').length") == "4");
  CHECK(contains(page.browser.text("#samples tbody"), "\tworkload\t"));
}

TEST_CASE(
    "the page of a real program's calls counts each of them, also in two halves of the time") {
  const Made real{"record", {"--calls", "--", binary_dir() / "tests/bin/probed", "fib", "12"}};
  const Opened page{real.html};
  page.browser.click({"#calls input"});
  page.browser.type("fib");
  CHECK(contains(page.browser.text("#calls tbody"), "fib\tprobed\t465\t"));

  const auto calls_in_half = [&](const std::string& keys) {
    page.browser.type(keys);
    // Timers fire in order, so this one follows that by which the range settles.
    page.browser.evaluate("new Promise(settled => setTimeout(settled, 80))");
    const auto rows = page.browser.text("#calls tbody");
    const auto row = ('\n' + rows).find("\nfib\tprobed\t");
    return row == std::string::npos ? 0 : std::stoi(rows.substr(row + 11));
  };
  page.browser.click({"[aria-label='Zoom in']"});
  const int early = calls_in_half("aaaaaaaa");
  CHECK(std::abs(early + calls_in_half("dddddddddddd") - 465) <= 1);
}

TEST_CASE("the page of an import has a flame graph, and a time axis only if the input has times") {
  const Scratch inputs;
  const Opened folded{Made{"import", {inputs.write("stacks", "main;a 30\nmain;b 10\n")}}.html};
  CHECK(folded.sections() == "Samples");
  CHECK(folded.browser.text("#range").empty());
  CHECK(contains(folded.tip({flame, 0.9, callees}, "b"), "10 (25.0%)"));

  const auto* trace = R"([{"ph":"X","name":"first","pid":1,"ts":0,"dur":1000000},
                          {"ph":"X","name":"second","pid":1,"ts":3000000,"dur":1000000}])";
  const Opened calls{Made{"import", {inputs.write("trace", trace)}}.html};
  CHECK(calls.sections() == "Calls");
  calls.browser.press("w");
  calls.browser.type("dddd");
  CHECK(contains(calls.browser.await("#calls tbody", "second\t1≈\t100.0%"), "1.000 s"));
}

TEST_CASE("a thinned profile says so, and still has all the samples") {
  std::string stacks = "main;heavy 80000\n";
  for (int path = 0; path < 20'000; ++path)
    stacks += fmt::format("main;light{} 1\n", path);
  const Scratch inputs;
  const Opened page{Made{"import", {inputs.write("stacks", stacks)}}.html};
  CHECK(contains(page.browser.text("#samples .note"), "the 4,002 lightest call paths"));
  CHECK(contains(page.tip({flame, 0.82, callees}, "[smaller calls]"), "4,002 (4.0%)"));
  CHECK(page.tip({flame, 0.95, callees}, "too narrow").starts_with("15,998 callees"));
  CHECK(contains(page.tip({flame, 0.5, callees}, "heavy"), "80,000 (80.0%)"));
}

TEST_CASE("compare --html plots every run of each command, beside the table's statistics") {
  const Scratch folder;
  const std::string out = folder.path() / "compared.html";
  const auto outcome =
      run(ergon_with({"compare", "-r", "5", "--idle", "0", "--html", out, "-n", "</script>quick",
                      "-n", "slow", "true", workload_program() + " spin 30"}));
  REQUIRE(outcome.status == 0);
  const auto ranked = data_of(content_of(out))["measures"][0]["commands"];
  CHECK(ranked[0]["values"].size() == 5);
  CHECK(ranked[1]["values"].size() == 5);
  const auto mean = ranked[1]["cells"][1].get<std::string>();
  CHECK(contains(outcome.out, mean));
  const Opened page{content_of(out)};
  CHECK(contains(page.browser.text("#measure-0 tbody"), "1. </script>quick"));
  CHECK(contains(page.tip({"#measure-0 canvas", 0.5, 70}, "2. slow"), "mean\t" + mean));
}

} // namespace ergon::test

#include <ergon/tests/bench/recordings.hpp>

#include <fmt/format.h>
#include <fmt/os.h>
#include <random>
#include <simdjson.h>

namespace ergon::bench {

namespace {

/// Writes random call trees of 2,000 functions on 8 threads, which take turns as Chrome's buffers
/// do. Complete events are written as they end, as clang does, so each thread's outermost call
/// comes last. Returns the number of calls.
double write_trace_events(const std::string& path, double megabytes, bool complete) {
  struct Thread {
    std::int64_t ns = 5'000'000'000'000;
    std::vector<std::pair<std::int64_t, int>> open;
  };
  std::array<Thread, 8> threads;
  std::mt19937 random{1};
  auto file = fmt::output_file(path);
  fmt::memory_buffer text;
  double calls = 0;
  const auto step = [&](std::size_t tid, bool enters) {
    auto& [ns, open] = threads.at(tid);
    ns += 1 + static_cast<std::int64_t>(random() % 3000);
    if (enters)
      open.emplace_back(
          ns, static_cast<int>(std::pow(2000, std::generate_canonical<double, 32>(random))));
    const auto [start, function] = open.back();
    if (!enters)
      open.pop_back();
    calls += static_cast<double>(enters);
    if (complete && enters)
      return;
    const auto ts = complete ? start : ns;
    fmt::format_to(fmt::appender(text),
                   R"({{"pid":3814,"tid":{},"ph":"{}","cat":"app","ts":{}.{:03},)", 3814 + tid,
                   complete ? 'X'
                   : enters ? 'B'
                            : 'E',
                   ts / 1000, ts % 1000);
    if (complete)
      fmt::format_to(fmt::appender(text), R"("dur":{}.{:03},)", (ns - ts) / 1000, (ns - ts) % 1000);
    fmt::format_to(fmt::appender(text), "\"name\":\"Module::function_{}\",\"args\":{{{}}}}},\n",
                   function, function % 4 == 0 ? R"("detail":"std::vector<int>::push_back")" : "");
  };
  file.print("{{\"traceEvents\":[\n");
  for (std::size_t bytes = 0; bytes < static_cast<std::size_t>(megabytes * 1e6);
       bytes += text.size()) {
    text.clear();
    const auto tid = random() % threads.size();
    for (int event = 0; event < 128; ++event)
      step(tid, threads.at(tid).open.size() < 2 + random() % 24);
    file.print("{}", std::string_view{text.data(), text.size()});
  }
  text.clear();
  for (std::size_t tid = 0; tid < threads.size(); ++tid)
    while (!threads.at(tid).open.empty())
      step(tid, false);
  file.print("{}]}}\n", std::string_view{text.data(), text.size() - 2});
  return calls;
}

/// The least that simdjson can do to read a trace: it takes the fields that make a call, and skips
/// the rest. Returns a sum of them.
double read_on_demand(simdjson::ondemand::parser& parser, const simdjson::padded_string& json) {
  double sum = 0;
  simdjson::ondemand::document document = parser.iterate(json);
  for (simdjson::ondemand::object event : document["traceEvents"]) {
    for (simdjson::ondemand::field field : event) {
      const auto key = field.key();
      if (key == "ts" || key == "dur")
        sum += field.value().get_double().value();
      else if (key == "pid" || key == "tid")
        sum += static_cast<double>(field.value().get_int64().value());
      else if (key == "ph" || key == "name")
        sum += static_cast<double>(field.value().get_string().value().size());
    }
  }
  return sum;
}

void import_trace_events(bool complete) {
  const double megabytes = trace_megabytes();
  const Scratch folder;
  const std::string trace = folder.path() / "trace.json";
  const std::string file = folder.path() / "trace.ergon";
  const double calls = write_trace_events(trace, megabytes, complete);
  // The peer has the file in memory, and reuses its buffers from a first parse that is not timed.
  // Each round needs one, since the fork that starts an import makes all their pages fault again.
  const auto warmed = [](const std::function<void()>& work) {
    return [work] {
      work();
      return seconds_to(work);
    };
  };
  const auto json = simdjson::padded_string::load(trace);
  simdjson::dom::parser parser;
  const auto parse = warmed([&] { parser.parse(json.value_unsafe()).value(); });
  simdjson::ondemand::parser lazy_parser;
  const auto read = warmed([&] {
    if (read_on_demand(lazy_parser, json.value_unsafe()) < calls)
      throw std::runtime_error{"simdjson missed calls"};
  });
  const std::string peak = folder.path() / "peak";
  const auto import = [&] {
    return seconds_to([&] {
      must_run(Words{"time", "-f", "%M", "-o", peak} +
               ergon_with({"import", trace, "-o", file, "--force"}));
    });
  };
  const auto seconds = interleaved({import, parse, read}, rounds(3));
  if (query_number(file, "SELECT count(*) FROM calls") != calls)
    throw std::runtime_error{"the import lost calls"};
  report(fmt::format("import of {:g} MB of {} events, {:.1f} million calls", megabytes,
                     complete ? "X" : "B and E", calls / 1e6),
         "s", seconds[0], seconds[1], "simdjson's DOM");
  report("the same", "s", seconds[0], seconds[2], "simdjson On-Demand");
  fmt::print("simdjson's kernel is {}\n", simdjson::get_active_implementation()->name());
  report("its rate", "MB/s", megabytes / seconds[0]);
  report("its peak memory", "MB", std::stod(content_of(peak)) * 1024 / 1e6);
}

const Benchmark trace_events_benchmark{"import-json", [] {
                                         import_trace_events(true);
                                         import_trace_events(false);
                                       }};

} // namespace

} // namespace ergon::bench

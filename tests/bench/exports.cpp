// Exports of 11 million calls, beside `uftrace dump` of the same calls.

#include <ergon/tests/bench/recordings.hpp>

#include <fmt/format.h>

namespace ergon::bench {

namespace {

void compare_exports() {
  const Scratch folder;
  const auto in = [&](const char* name) { return (folder.path() / name).string(); };
  folder.write("fib.cpp", "long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                          "int main(int count, char**) { return fib(32 + count) == 0; }\n");
  must_run({"g++", "-O1", "-finstrument-functions", in("fib.cpp"), "-o", in("fib")});
  must_run({"uftrace", "record", "--no-libcall", "--no-event", "-d", in("data"), in("fib")});
  const auto dump = [&](const std::string& form, const std::string& sink) {
    return Words{"sh", "-c", fmt::format("uftrace dump -d {} {} {}", in("data"), form, sink)};
  };
  must_run(dump("--chrome", fmt::format("| {} import - -o {}", ergon_program(), in("fib.ergon"))));

  for (const auto& [format, form] : {std::pair<std::string, std::string>{"trace-event", "--chrome"},
                                     {"folded", "--flame-graph"},
                                     {"pprof", ""},
                                     {"csv", ""}}) {
    const std::array commands{
        ergon_with({"export", in("fib.ergon"), "--format", format, "-o", "/dev/null"}),
        dump(form, ">/dev/null")};
    const auto costs = interleaved_figures(form.empty() ? 1 : 2, rounds(3), [&](std::size_t which) {
      const auto outcome = must_run(commands.at(which));
      return Figures{outcome.cpu_seconds(), static_cast<double>(outcome.used.ru_maxrss) / 1024};
    });
    report("CPU to export 11.4 million calls as " + format, "s", costs[0][0],
           form.empty() ? std::nullopt : std::optional{costs[1][0]}, "uftrace dump " + form);
    fmt::print("  peak memory: {:.1f} MB\n", costs[0][1]);
  }
}

const Benchmark export_calls{"export", compare_exports};

} // namespace

} // namespace ergon::bench

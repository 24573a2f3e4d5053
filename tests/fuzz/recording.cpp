// A recording's blocks of frames, saved states and scheduler events, and the reports on them.
// An input is the blocks before compression, each after "\n@" and a letter for its stream.
// Instruments: recording/frames/*.cpp recording/threads/*.cpp formulas/threads/*.cpp
// Instruments: reporters/reports/*.cpp bus/frame_sum.cpp
#include <ergon/recording/file/writer.hpp>
#include <ergon/recording/query/query.hpp>
#include <ergon/reporters/formats.hpp>
#include <ergon/reporters/reports/query_csv.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>
#include <ergon/reporters/reports/tick_report.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

namespace {

void write_blocks(const std::filesystem::path& path, std::string_view input) {
  using namespace recording::streams;
  std::filesystem::remove(path);
  recording::Writer writer{path, false, {.whole_machine = true}};
  std::int64_t ns = 0;
  for (auto at = input.find("\n@"); at < input.size() && at + 3 <= input.size(); ns += 10) {
    const auto stream = input[at + 2] == 'f'   ? frames
                        : input[at + 2] == 'o' ? open_states
                                               : scheduling;
    input.remove_prefix(at + 3);
    at = input.find("\n@");
    writer.add_block(stream, {ns, stream == open_states ? ns : recording::latest_ns / 4}, 1,
                     input.substr(0, at));
  }
  writer.finish({});
}

} // namespace

const Fuzzer recording_fuzzer{[](std::string_view input) {
  static const auto nowhere = Output::to_file("/dev/null", true);
  const auto path = folder() / "input.ergon";
  write_blocks(path, input);
  const recording::Reader reader{path};
  if (reader.extent(recording::streams::frames)) {
    const FormatSettings settings{.format = std::array{"table", "csv", "json"}[input.size() % 3]};
    report_ticks(reader, {}, {"the report", [&] { return make_reporter(settings, nowhere); }});
  }
  if (reader.extent(recording::streams::scheduling)) {
    const auto summary = summarise_threads(reader, {}, 3);
    write_threads_table(summary, *nowhere);
    write_threads_json(summary, *nowhere);
    recording::Query query{path, "SELECT * FROM thread_state WHERE ts < 15"};
    write_query_csv(query, *nowhere);
  }
}};

} // namespace ergon::fuzz

#include <ergon/tests/recording/recorded.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/recording/threads/event_codec.hpp>
#include <ergon/reporters/reports/thread_summary.hpp>

namespace ergon::test {

namespace {

/// Reads all of a recording whose one block of a stream holds these bytes. Returns the error.
std::string refusal_of(std::string_view stream, std::string_view bytes) {
  const Recorded file;
  recording::Writer writer{file.path, false, {}};
  if (stream == recording::streams::scheduling)
    writer.add_block(recording::streams::open_states, {0, 0}, 0, {"\0\0", 2});
  writer.add_block(stream, {0, 1}, 1, bytes);
  writer.finish({});
  try {
    const recording::Reader reader{file.path};
    for (recording::FrameReader frames{reader}; frames.next();)
      continue;
    return file.csv("SELECT count(*) FROM thread_state");
  } catch (const Error& error) {
    return error.what();
  }
}

void check_refusal(std::string_view stream, std::string_view bytes, const char* cause) {
  CHECK(refusal_of(stream, bytes).c_str() == doctest::Contains{cause});
}

std::string unsigned_bytes(std::initializer_list<std::uint64_t> numbers) {
  recording::ByteWriter bytes;
  for (const auto number : numbers)
    bytes.add_unsigned(number);
  return std::string{bytes.view()};
}

} // namespace

TEST_CASE("a small block cannot make a reader take much memory") {
  using namespace recording::streams;
  const std::string zeros(1'000'000, '\0');
  check_refusal(frames, std::string(30 << 20, '\0'), "would unpack to 30 MB");
  check_refusal(scheduling, unsigned_bytes({200'000}) + zeros, "out of range");
  check_refusal(scheduling, zeros, "goes on after its end");
  check_refusal(open_states, zeros, "goes on after its end");
  check_refusal(frames, unsigned_bytes({1, 2, 2, 1, 0, 0, 400'000}) + zeros, "out of range");
  check_refusal(frames, unsigned_bytes({2, 2, 2, 100'000}) + zeros, "out of range");
}

TEST_CASE("frames that are small alone cannot add up to a huge table") {
  constexpr std::uint64_t count = 6000;
  auto rows = unsigned_bytes({1, 2, 2, count});
  auto columns = unsigned_bytes({3, 4, 2, 0, count});
  for (std::uint64_t index = 0; index < count; ++index) {
    rows += unsigned_bytes({0, 2, index / 100, index % 100, 0});
    columns += unsigned_bytes({0, 0, 0, 0, index, 0});
  }
  check_refusal(recording::streams::frames, rows + columns, "6000 targets and 6000 columns");
}

TEST_CASE("times that no sum could hold are refused") {
  const auto frame = unsigned_bytes({0, 2, 2 * recording::latest_ns});
  check_refusal(recording::streams::frames, frame + frame, "a tick's time is out of range");

  const Recorded file;
  SchedBatch batch;
  for (const int tid : {1, 2, 3}) {
    batch.events.push_back(SchedEvent::found(0, tid, ThreadState::sleeping, 0));
    batch.threads.push_back({tid, 1, "app"});
  }
  file.write({with_batch(frame_of(recording::latest_ns, recording::latest_ns, 1, 1), batch)});
  CHECK_THROWS_WITH_AS(std::ignore = summarise_threads(recording::Reader{file.path}, {}, 3),
                       doctest::Contains{"over 292 years"}, Error);
}

} // namespace ergon::test

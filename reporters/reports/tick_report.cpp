#include <ergon/reporters/reports/tick_report.hpp>

#include <ergon/bus/frame_sum.hpp>
#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/reporters/recording/long_ticks.hpp>

namespace ergon {

void report_ticks(const recording::Reader& reader, recording::TimeRange range,
                  Recipe<Reporter> recipe) {
  recipe = in_ticks_of(reader.description().tick_ns, std::move(recipe));
  std::unique_ptr<Reporter> reporter;
  FrameSum totals;
  std::uint64_t ticks = 0;
  recording::FrameReader frames{reader, range};
  while (const auto frame = frames.next()) {
    if (!range.holds(frame->tick.time_ns - frame->tick.interval_ns / 2))
      continue;
    if (ticks++ == 0) {
      reporter = recipe.make();
      reporter->start(reader.description().about);
    }
    totals.add(*frame);
    reporter->report(*frame);
  }
  if (!reporter)
    throw Error{reader.name() + " has no tick in that time"};
  reporter->finish({totals.result(), ticks, recording::read_stats(reader.database())});
}

} // namespace ergon

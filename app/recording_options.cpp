#include <ergon/app/recording_options.hpp>

#include <ergon/app/command.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/recording/file/draft.hpp>
#include <ergon/reporters/readable.hpp>

#include <fmt/format.h>

namespace ergon::app {

namespace {

/// A double would lose the last digits of a Unix time in nanoseconds.
std::optional<std::int64_t> parse_moment(std::string_view text, std::int64_t start_ns) {
  if (text.starts_with('@')) {
    const auto ns = parse_number<std::int64_t>(text.substr(1));
    return ns && recording::TimeRange{}.holds(*ns) ? ns : std::nullopt;
  }
  const auto offset = parse_duration(text);
  return offset ? std::optional{start_ns + offset->count()} : std::nullopt;
}

} // namespace

RecorderSettings recorder_settings(const Arguments& arguments, std::string_view example) {
  const auto path = arguments.text("output");
  if (!path)
    throw UsageError{fmt::format("say where the recording goes, as in `{}`", example)};
  recording::check_destination(*path, arguments.has("force"));
  return {*path, arguments.has("force"), {.writer = "ergon " ERGON_VERSION}};
}

void say_written(const RecorderSettings& settings, std::string_view view) {
  std::error_code gone;
  const auto size = file_size(settings.path, gone);
  if (!gone)
    say(fmt::format("wrote {0} ({1}); `ergon report {0}{2}` summarises it",
                    printable(settings.path.native()),
                    readable_amount(static_cast<double>(size), "B"),
                    view.empty() ? "" : fmt::format(" --{}", view)));
}

void refuse_to_replace(const std::string& input, const Arguments& arguments) {
  if (std::error_code error;
      std::filesystem::equivalent(input, arguments.text("output").value_or(""), error))
    throw UsageError{"the output would replace the input " + printable(input)};
}

void warn_if_unfinished(const recording::Reader& reader) {
  if (!reader.description().finished)
    say(reader.name() + " is still being written or was cut short, so its last second may be "
                        "missing and its stats are unknown");
}

void describe_range_options(Options& options) {
  options.add("Range", {{"from", "TIME",
                         "start this long into the recording, or at @TS, a time in "
                         "nanoseconds as `ergon query` gives it"},
                        {"to", "TIME", "end there"}});
}

recording::TimeRange chosen_range(const Arguments& arguments, recording::TimeRange extent) {
  recording::TimeRange range;
  for (const auto& [name, end] : {std::pair{"from", &range.first_ns}, {"to", &range.last_ns}}) {
    const auto typed = arguments.text(name);
    const auto moment = typed ? parse_moment(*typed, extent.first_ns) : *end;
    if (!moment)
      throw UsageError{fmt::format("--{} takes a time into the recording such as 1.5s or 200ms, or "
                                   "a timestamp such as @{}, not '{}'",
                                   name, extent.first_ns, printable(*typed))};
    *end = std::min(*moment, recording::latest_ns);
  }
  if (range.first_ns > extent.last_ns || range.last_ns < extent.first_ns)
    throw UsageError{fmt::format(
        "that range is outside the recording, which lasts {}, from @{} to @{}",
        readable_amount(static_cast<double>(extent.last_ns - extent.first_ns) / 1e9, "s"),
        extent.first_ns, extent.last_ns)};
  if (range.first_ns >= range.last_ns)
    throw UsageError{"--from must be earlier than --to"};
  return range;
}

} // namespace ergon::app

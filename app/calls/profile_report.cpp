#include <ergon/app/calls/profile_report.hpp>

#include <ergon/app/calls/whole_option.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/calls/tree_pair.hpp>
#include <ergon/recording/calls/call_profile.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

using recording::CallStore;

std::vector<Option> profile_views() {
  return {{"flat", "", "the time, calls and energy of each function"},
          {"tree", "", "the same for each call path"},
          {"callers", "NAME", "what calls this function, and what it calls"}};
}

std::vector<Option> profile_choices() {
  std::vector<Option> options{
      {"diff", "OTHER", "show how another recording differs"},
      {"sort", "COLUMN", "self, total, calls, samples, self_joules, total_joules or name"},
      {"filter", "TEXT", "only functions with this in their name"},
      {"exclude", "TEXT", "no functions with this in their name"},
      {"depth", "N", "only this many levels of the tree"},
      {"min-percent", "P", "no lines with less of the total (0.5 in a tree's table, else 0)"}};
  std::ranges::move(profile_scope_options(), std::back_inserter(options));
  return options;
}

ListingSettings listing_settings(const Arguments& arguments, bool for_people) {
  using View = ListingSettings::View;
  ListingSettings settings{.function = arguments.text("callers").value_or(""),
                           .wanted = arguments.all("filter"),
                           .unwanted = arguments.all("exclude")};
  if (arguments.has("tree") || arguments.has("callers"))
    settings.view = arguments.has("tree") ? View::tree : View::callers;
  if (arguments.has("depth") && settings.view != View::tree)
    throw UsageError{"--depth limits a tree; add --tree"};
  const std::vector<std::string> orders{"self",        "total",        "calls", "samples",
                                        "self_joules", "total_joules", "name"};
  if (const auto order = arguments.choice("sort", orders))
    settings.order = static_cast<FlatOrder>(*order);
  constexpr std::size_t lines_on_a_screen = 30;
  const bool short_list = for_people && settings.view != View::tree;
  const bool short_tree = for_people && settings.view == View::tree && settings.wanted.empty();
  settings.top =
      whole_option<std::size_t>(arguments, "top").value_or(short_list ? lines_on_a_screen : 0);
  settings.depth = whole_option<std::uint32_t>(arguments, "depth").value_or(0);
  settings.least_percent = arguments.number("min-percent").value_or(short_tree ? 0.5 : 0);
  return settings;
}

recording::ProfileScope profile_scope(const Arguments& arguments, const CallStore& store) {
  const auto& name = store.reader().name();
  const auto extent = store.extent();
  if (!extent)
    throw Error{name + " has no calls or samples; record it with --calls or --samples"};
  recording::ProfileScope scope{chosen_range(arguments, *extent),
                                {whole_option<int>(arguments, "pid")}};
  if (const auto thread = arguments.text("thread")) {
    scope.threads.tid = parse_number<int>(*thread);
    scope.threads.name = scope.threads.tid ? std::nullopt : thread;
  }
  if (const auto clock = arguments.choice("clock", std::vector<std::string>{"wall", "cpu"}))
    scope.clock = static_cast<CallClock>(*clock);
  if (const auto source =
          arguments.choice("source", std::vector<std::string>{"calls", "samples"})) {
    scope.sampled = *source == 1;
    if (*source == 1 ? !store.has_samples() : !store.has_calls())
      throw Error{fmt::format("{} has no {}", name, *source == 1 ? "samples" : "exact calls")};
  }
  return scope;
}

} // namespace

std::vector<Option> profile_scope_options() {
  return {{"thread", "TID|NAME", "only this thread, or those of this name"},
          {"pid", "N", "only this process"},
          {"clock", "NAME", "wall, or cpu, which leaves out waiting (cpu if it was recorded)"},
          {"source", "NAME", "calls or samples, where a recording has both (calls)"}};
}

Profile read_profile(const Arguments& arguments, const recording::Reader& reader) {
  const CallStore store{reader};
  const auto scope = profile_scope(arguments, store);
  const auto extent = store.extent().value_or(scope.range);
  const auto last_ns = std::min(scope.range.last_ns, extent.last_ns);
  Profile profile{call_tree(store, scope), reader.name(), last_ns,
                  last_ns - std::max(scope.range.first_ns, extent.first_ns),
                  read_stats(reader.database())};
  const auto& basis = profile.tree.basis;
  const bool empty = profile.tree.nodes.size() == 1;
  if (empty &&
      std::ranges::none_of(store.threads(),
                           [&](const auto& thread) { return scope.threads.takes(thread); }) &&
      !scope.threads.all())
    throw UsageError{
        fmt::format("{0} has no such thread; `ergon query {0} 'SELECT * FROM threads'` "
                    "lists them",
                    reader.name())};
  if (!empty && scope.clock.value_or(basis.clock) != basis.clock)
    throw Error{reader.name() + (basis.sampled ? " has samples, which are of CPU time"
                                               : " has no CPU time; record it with --threads")};
  return profile;
}

void describe_profile_options(Options& options) {
  options.add("View", profile_views());
  options.add("Functions", profile_choices());
}

bool wants_profile(const Arguments& arguments, const recording::Reader& reader) {
  std::vector<std::string> given;
  const auto note = [&](const std::vector<Option>& options, std::size_t most) {
    for (const auto& option : options)
      if (arguments.has(option.name) && given.size() < most)
        given.push_back(option.name);
  };
  note(profile_views(), 2);
  note(profile_choices(), 1);
  if (given.empty())
    return !arguments.has("threads") && !arguments.has("ticks") && reader.description().imported &&
           CallStore{reader}.extent();
  note({{"threads"}, {"ticks"}}, 2);
  if (given.size() > 1)
    throw UsageError{
        fmt::format("--{} and --{} are for two reports; choose one", given[0], given[1])};
  return true;
}

void report_profile(const Arguments& arguments, const recording::Reader& reader, std::size_t format,
                    const std::function<std::shared_ptr<Output>()>& open_output) {
  constexpr std::array writers{write_profile_table, write_profile_csv, write_profile_json};
  const auto settings = listing_settings(arguments, format == 0);
  auto profile = read_profile(arguments, reader);
  std::optional<Profile> other;
  if (const auto path = arguments.text("diff")) {
    refuse_to_replace(*path, arguments);
    const recording::Reader other_reader{*path};
    warn_if_unfinished(other_reader);
    other = read_profile(arguments, other_reader);
    const auto& first = profile.tree.basis;
    const auto& second = other->tree.basis;
    if (first.has_time != second.has_time || first.sampled != second.sampled ||
        first.clock != second.clock)
      throw Error{fmt::format("{} and {} cannot be compared: both must have calls or both samples, "
                              "on the same clock",
                              profile.name, other->name)};
    auto trees = aligned(profile.tree, other->tree);
    profile.tree = std::move(trees[0]);
    other->tree = std::move(trees[1]);
  }
  const ProfileReport report{profile, other ? &*other : nullptr,
                             list_profile(profile.tree, other ? &other->tree : nullptr, settings)};
  writers.at(format)(report, *open_output());
  if (const auto share = profile.tree.unnamed_share(); format != 0 && share > 0)
    say(fmt::format("{:.2f}% of the frames are unnamed", 100 * share));
  if (const auto folded = profile.tree.basis.folded; format != 0 && folded > 0)
    say(fmt::format("{} calls or samples on paths past the limit count in their callers", folded));
}

} // namespace ergon::app

#include <ergon/bus/text.hpp>
#include <ergon/formulas/calls/flat_profile.hpp>
#include <ergon/recording/calls/call_profile.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>
#include <ergon/reporters/page/lane.hpp>
#include <ergon/reporters/page/outline.hpp>
#include <ergon/reporters/page/parts.hpp>
#include <ergon/reporters/page/sliced_table.hpp>
#include <ergon/reporters/reports/cells.hpp>

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace ergon::page {

using namespace recording;

namespace {

// Calls and samples share these where a recording has both.
constexpr std::size_t most_call_paths = 16'000;
constexpr std::size_t most_listed_functions = 5000;
constexpr std::size_t bytes_of_function_names = 700'000;
constexpr std::size_t bytes_of_slices = 1'200'000;

constexpr std::int64_t most_slices = 256;

/// What the flame graph can go by.
struct Weight {
  std::string_view title;
  std::string_view unit; ///< Figures are in billionths of it, if there is one.
  Mark marks;
  std::int64_t (*of)(const CallCost&);
};

std::vector<Weight> weights_for(const CallBasis& basis) {
  std::vector<Weight> weights;
  if (!basis.has_time)
    weights.push_back({"samples", "", Mark::none, [](const CallCost& c) { return c.samples; }});
  if (!basis.sampled)
    weights.push_back({"wall time", "s", Mark::none, [](const CallCost& c) { return c.ns; }});
  if (basis.has_cpu)
    weights.push_back({"CPU time", "s", Mark::none, [](const CallCost& c) { return c.cpu_ns; }});
  if (basis.has_joules)
    weights.push_back({"energy", "J", basis.marks, [](const CallCost& c) -> std::int64_t {
                         return std::llround(c.joules * 1e9);
                       }});
  return weights;
}

/// The figures of an outline's paths and of its listed functions, over slices of time.
class ProfileCells {
public:
  ProfileCells(const Outline& outline, std::span<const Weight> weights)
      : outline_{outline}, weights_{weights}, paths_{outline.paths().size(), 1 + weights.size()},
        flat_{outline.listed(), 1 + 2 * weights.size()} {}

  void add(const CallTree& tree, std::size_t slice) {
    const auto places = outline_.places_of(tree);
    for (std::size_t node = 1; node < tree.nodes.size(); ++node)
      paths_.add(places.paths[node], slice, figures_of({&tree.nodes[node].self}));
    for (const auto& row : flat_profile(tree))
      if (const auto function = places.functions[row.function]; function < outline_.listed())
        flat_.add(function, slice, figures_of({&row.self, &row.total}));
  }

  void halve() {
    paths_.halve();
    flat_.halve();
  }

  [[nodiscard]] std::string json() const {
    return object_of({{"paths", paths_.packed().json()}, {"flat", flat_.packed().json()}});
  }

private:
  std::span<const std::int64_t> figures_of(std::initializer_list<const CallCost*> costs) {
    const auto& self = **costs.begin();
    figures_.assign(1, self.calls + self.samples);
    for (const auto& weight : weights_)
      for (const auto* cost : costs)
        figures_.push_back(weight.of(*cost));
    return figures_;
  }

  const Outline& outline_;
  std::span<const Weight> weights_;
  SlicedTable paths_;
  SlicedTable flat_;
  std::vector<std::int64_t> figures_;
};

/// Each end of a slice makes every thread decode the block of calls that it falls in. This returns
/// as many slices as keep that work to about a second.
std::int64_t affordable_slices(const CallStore& store, TimeRange range) {
  constexpr double most_events = 150e6;
  double events_at_an_end = 0;
  for (const auto& thread : store.threads())
    for (const auto& block : thread.blocks)
      events_at_an_end +=
          static_cast<double>(block.events) *
          std::max(0.0, static_cast<double>(std::min(block.range.last_ns, range.last_ns) -
                                            std::max(block.range.first_ns, range.first_ns))) /
          static_cast<double>(range.last_ns - range.first_ns);
  return std::llround(std::clamp(most_events / (2 * events_at_an_end + 1), 8.0, 1e6));
}

/// Fills in equal slices of the range, as many as fit in `bytes`, and returns their number.
std::int64_t slice_profile(const CallStore& store, ProfileScope scope, std::size_t bytes,
                           ProfileCells& cells) {
  const auto [first_ns, last_ns] = scope.range;
  const auto length_ns = last_ns - first_ns;
  if (length_ns == 0)
    return 0;
  const auto slices = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(
      std::min({most_slices, length_ns,
                scope.sampled == true ? most_slices : affordable_slices(store, scope.range)}))));
  const auto edge = [=](std::int64_t slice) {
    return first_ns + length_ns / slices * slice + length_ns % slices * slice / slices;
  };
  std::int64_t joined = 1;
  for (std::int64_t slice = 0; slice < slices;) {
    const auto end = (slice / joined + 1) * joined;
    scope.range = {edge(slice), end == slices ? last_ns : edge(end) - 1};
    cells.add(call_tree(store, scope), static_cast<std::size_t>(slice / joined));
    slice = end;
    for (; joined < slices && slice % 8 == 0 && cells.json().size() > bytes; joined *= 2)
      cells.halve();
  }
  return slices / joined;
}

std::vector<std::string> notes_on(const Profile& profile, const Outline& outline) {
  std::vector<std::string> notes;
  const auto text = profile_notes(profile);
  for (std::string_view rest = text; !rest.empty();)
    notes.emplace_back(trim(take_until(rest, '\n')));
  const auto number = [](std::size_t count) {
    return readable_number(static_cast<std::int64_t>(count));
  };
  if (outline.paths_left_out() > 0)
    notes.push_back(fmt::format("Thinned to fit: the {} lightest call paths are joined as {}.",
                                number(outline.paths_left_out()), Outline::rest_name));
  if (outline.functions_left_out() > 0)
    notes.push_back(
        fmt::format("The table leaves out the {} lightest functions; `report --flat` has all.",
                    number(outline.functions_left_out())));
  return notes;
}

std::string functions_json(const Outline& outline, std::size_t bytes) {
  const auto& functions = outline.functions();
  std::vector<std::string> names, modules, homes;
  std::map<std::string_view, std::size_t> positions;
  std::vector<std::size_t> lengths;
  lengths.reserve(functions.size());
  for (const auto* function : functions)
    lengths.push_back(printable(function->name).size());
  const auto width = std::clamp<std::size_t>(fair_room(lengths, bytes), 16, 2000);
  for (const auto* function : functions) {
    const auto module = std::string_view{function->module}.substr(function->module.rfind('/') + 1);
    const auto [entry, added] = positions.try_emplace(module, modules.size());
    if (added)
      modules.push_back(text_of(module, 40));
    names.push_back(text_of(function->name, width));
    homes.push_back(count_of(entry->second));
  }
  return object_of(
      {{"names", array_of(names)}, {"modules", array_of(modules)}, {"homes", array_of(homes)}});
}

std::optional<std::string> profile_json(const CallStore& store, TimeRange range, bool sampled) {
  const std::size_t sharers = store.has_calls() && store.has_samples() ? 2 : 1;
  const ProfileScope scope{.range = range, .clock = CallClock::wall, .sampled = sampled};
  const Profile profile{call_tree(store, scope)};
  const auto& tree = profile.tree;
  if (tree.total().calls + tree.total().samples + tree.total().ns == 0)
    return std::nullopt;
  const Outline outline{tree, most_call_paths / sharers, most_listed_functions / sharers};
  const auto weights = weights_for(tree.basis);
  ProfileCells whole{outline, weights}, sliced{outline, weights};
  whole.add(tree, 0);
  const auto slices = slice_profile(store, scope, bytes_of_slices / sharers, sliced);

  std::vector<std::string> about_weights, callers, functions;
  about_weights.reserve(weights.size());
  for (const auto& weight : weights)
    about_weights.push_back(object_of({{"title", text_of(weight.title)},
                                       {"unit", text_of(weight.unit)},
                                       {"scale", weight.unit.empty() ? "1" : "1e-9"},
                                       {"marks", words_of(weight.marks)}}));
  for (const auto& [caller, function] : outline.paths()) {
    callers.push_back(count_of(caller));
    functions.push_back(count_of(function));
  }
  return object_of({{"counted", text_of(sampled ? "samples" : "calls")},
                    {"slices", integer_of(slices)},
                    {"weights", array_of(about_weights)},
                    {"notes", texts_of(notes_on(profile, outline))},
                    {"symbols", functions_json(outline, bytes_of_function_names / sharers)},
                    {"callers", array_of(callers)},
                    {"functions", array_of(functions)},
                    {"listed", count_of(outline.listed())},
                    {"whole", whole.json()},
                    {"sliced", sliced.json()}});
}

} // namespace

std::vector<std::string> profiles_part(const CallStore& store, TimeRange range) {
  std::vector<std::string> profiles;
  for (const bool sampled : {false, true})
    if (sampled ? store.has_samples() : store.has_calls())
      if (auto profile = profile_json(store, range, sampled))
        profiles.push_back(std::move(*profile));
  return profiles;
}

} // namespace ergon::page

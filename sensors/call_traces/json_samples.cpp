#include <ergon/sensors/call_traces/json_samples.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/call_traces/event_fields.hpp>

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <ranges>
#include <simdjson.h>

namespace ergon::traces {

namespace {

using Element = simdjson::dom::element;

/// For a sample that took no CPU time. With 0, the time of the whole profile would be unknown.
constexpr std::int64_t least_weight_ns = 1;

template <class Type>
std::optional<Type> got(simdjson::simdjson_result<Element> element) {
  Type value{};
  return element.get(value) == simdjson::SUCCESS ? std::optional{value} : std::nullopt;
}

std::vector<Element> elements_of(simdjson::simdjson_result<Element> list) {
  std::vector<Element> elements;
  if (const auto array = got<simdjson::dom::array>(list))
    for (const auto element : *array)
      elements.push_back(element);
  return elements;
}

/// A number may be quoted.
std::optional<double> number_of(simdjson::simdjson_result<Element> element) {
  const auto text = got<std::string_view>(element);
  return text ? parse_number<double>(*text) : got<double>(element);
}

std::optional<std::int64_t> whole_number_of(simdjson::simdjson_result<Element> element) {
  const auto number = number_of(element);
  return number && std::abs(*number) <= 0x1p53 ? std::optional{std::llround(*number)}
                                               : std::nullopt;
}

std::optional<std::int64_t> nanoseconds_of(simdjson::simdjson_result<Element> microseconds) {
  return microseconds_to_ns(number_of(microseconds));
}

} // namespace

std::uint32_t JsonSamples::new_node() {
  nodes_.emplace_back();
  limits::paths.check(nodes_.size());
  return static_cast<std::uint32_t>(nodes_.size() - 1);
}

std::uint32_t JsonSamples::node_of(std::string_view id) {
  id.remove_suffix(id.ends_with(".0") ? 2 : 0);
  return frames_.get(id, [this] { return new_node(); });
}

std::uint32_t JsonSamples::node_of(Profile& profile, std::int64_t id) {
  const auto found = profile.nodes.find(id);
  return found != profile.nodes.end() ? found->second : profile.nodes[id] = new_node();
}

void JsonSamples::define_frame(std::string_view id, const Element& frame) {
  auto parent = no_node;
  if (const auto text = got<std::string_view>(frame["parent"]))
    parent = node_of(*text);
  else if (const auto number = whole_number_of(frame["parent"]))
    parent = node_of(std::to_string(*number));
  const auto name = got<std::string_view>(frame["name"]).value_or("");
  const auto index = node_of(id);
  auto& node = nodes_[index];
  node.parent = parent;
  node.defined = true;
  node.symbol = log_.symbol_of(
      {.name = std::string{name.empty() ? "[unknown]" : name}, .named = !name.empty()});
}

void JsonSamples::add_sample(std::int64_t ts, std::uint32_t track, std::string_view frame_id) {
  const auto node = node_of(frame_id);
  ++nodes_[node].samples;
  log_.add({ts, 0, node, track, CallRecord::Type::sample});
}

void JsonSamples::define_node(Profile& profile, const Element& node) {
  const auto id = whole_number_of(node["id"]);
  if (!id) {
    ++skipped_;
    return;
  }
  const auto index = node_of(profile, *id);
  if (const auto parent_id = whole_number_of(node["parent"])) {
    const auto parent = node_of(profile, *parent_id);
    nodes_[index].parent = parent;
  }
  for (const auto& child_id : elements_of(node["children"])) {
    const auto child = node_of(profile, whole_number_of(Element{child_id}).value_or(-1));
    nodes_[child].parent = index;
  }
  const auto frame = node["callFrame"];
  std::string name{got<std::string_view>(frame["functionName"]).value_or("")};
  const auto url = got<std::string_view>(frame["url"]).value_or("");
  nodes_[index].defined = true;
  nodes_[index].idle = name == "(idle)";
  if (name == "(root)")
    return;
  if (name.empty())
    name = url.empty() ? "(anonymous)"
                       : fmt::format("(anonymous {}:{})", url.substr(url.rfind('/') + 1),
                                     number_of(frame["lineNumber"]).value_or(0) + 1);
  nodes_[index].symbol = log_.symbol_of({name, std::string{url}, Symbol::Origin::jit});
}

void JsonSamples::start_profile(const std::string& id, std::int64_t ts, std::uint32_t track,
                                const Element& data) {
  auto& profile = profiles_[id];
  if (profile.started)
    profile = {};
  profile.started = true;
  profile.now_ns = nanoseconds_of(data["startTime"])
                       .value_or(nanoseconds_of(data["cpuProfile"]["startTime"]).value_or(ts));
  profile.track = track;
  add_chunk(id, ts, track, data);
}

void JsonSamples::add_chunk(const std::string& id, std::int64_t ts, std::uint32_t track,
                            const Element& data) {
  auto& profile = profiles_[id];
  if (!profile.started && profile.early.empty()) {
    profile.now_ns = ts;
    profile.track = track;
  }
  add_part(profile, got<Element>(data["cpuProfile"]).value_or(data), data);
}

void JsonSamples::add_profile(std::uint32_t track, const Element& whole) {
  Profile profile{true, nanoseconds_of(whole["startTime"]).value_or(0), track};
  add_part(profile, whole, whole);
}

void JsonSamples::add_part(Profile& profile, const Element& part, const Element& data) {
  for (const auto& node : elements_of(part["nodes"]))
    define_node(profile, node);
  const auto samples = elements_of(part["samples"]);
  auto deltas = elements_of(data["timeDeltas"]);
  if (deltas.empty())
    deltas = elements_of(part["timeDeltas"]);
  // `ergon export` adds these two lists, since the time between its samples is not their CPU time.
  const auto weights = elements_of(data["weightsNs"]);
  const auto counts = elements_of(data["counts"]);
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const auto own = [index](const std::vector<Element>& list, std::int64_t usual) {
      const auto given = index < list.size() ? got<std::int64_t>(Element{list[index]}) : usual;
      return std::clamp<std::int64_t>(given.value_or(usual), 0, latest_event_ns);
    };
    const auto node = whole_number_of(Element{samples[index]});
    const auto delta =
        index < deltas.size() ? nanoseconds_of(Element{deltas[index]}) : std::nullopt;
    if (node && delta)
      profile.early.push_back({*delta, node_of(profile, *node),
                               own(weights, std::max(*delta, least_weight_ns)), own(counts, 1)});
    else
      ++skipped_;
  }
  if (profile.started)
    take_steps(profile);
}

void JsonSamples::take_steps(Profile& profile) {
  for (const auto& [delta_ns, index, weight_ns, count] : std::exchange(profile.early, {})) {
    if (std::abs(profile.now_ns + delta_ns) > latest_event_ns) {
      ++skipped_;
      continue;
    }
    profile.now_ns += delta_ns;
    auto& node = nodes_[index];
    ++node.samples;
    if (count > 1)
      log_.add({profile.now_ns, count, index, profile.track, CallRecord::Type::counted});
    else
      log_.add({profile.now_ns, node.idle ? std::min(weight_ns, least_weight_ns) : weight_ns, index,
                profile.track, CallRecord::Type::sample});
  }
}

void JsonSamples::finish(Diagnostics& diagnostics) {
  for (auto& [id, profile] : profiles_)
    take_steps(profile);
  std::vector<StackId> stacks(nodes_.size());
  std::vector<bool> visited(nodes_.size());
  std::vector<std::uint32_t> chain;
  for (std::uint32_t first = 0; first < nodes_.size(); ++first) {
    // Marking nodes on the way up also ends a cycle of parents.
    auto above = first;
    for (chain.clear(); above != no_node && !visited[above]; above = nodes_[above].parent) {
      visited[above] = true;
      chain.push_back(above);
    }
    auto stack = above == no_node ? 0 : stacks[above];
    for (const auto index : std::views::reverse(chain)) {
      if (const auto& node = nodes_[index]; node.symbol != 0)
        stack = log_.stack_of(stack, node.symbol);
      else if (!node.defined)
        stack = log_.unknown_stack();
      stacks[index] = stack;
    }
  }
  std::uint64_t without_stack = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (nodes_[index].symbol != 0 || nodes_[index].samples == 0)
      continue;
    without_stack += nodes_[index].samples;
    stacks[index] = log_.unknown_stack();
  }
  log_.map_paths(std::move(stacks));
  diagnostics.count(Anomaly::stacks_incomplete, without_stack);
  diagnostics.count(Anomaly::call_records_skipped, skipped_);
}

} // namespace ergon::traces

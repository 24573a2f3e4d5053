#include <ergon/formulas/power/model.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/power/catalog.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

namespace ergon {

namespace {

using Json = nlohmann::ordered_json;

constexpr int model_version = 1;

struct Limits {
  double least;
  double most;
};

constexpr Limits any_watts{0, 1e6};
constexpr Limits some_watts{1e-6, 1e6};
constexpr Limits any_price{0, 1e6};
constexpr Limits any_coefficient{-1e6, 1e6};
constexpr Limits any_multiplier{0.01, 1000};

/// A value of the file, with the path to it that messages give.
class Entry {
public:
  Entry(const Json& json, std::string path) : json_{&json}, path_{std::move(path)} {}

  [[noreturn]] void reject(std::string_view wanted) const {
    constexpr std::size_t longest_shown = 60;
    throw UsageError{fmt::format("{} must be {}, not {}", name(), wanted,
                                 printable(json_->dump().substr(0, longest_shown)))};
  }

  [[nodiscard]] double number(Limits limits) const {
    if (!json_->is_number() || *json_ < limits.least || *json_ > limits.most)
      reject(fmt::format("a number from {:g} to {:g}", limits.least, limits.most));
    return json_->get<double>();
  }

  [[nodiscard]] std::string text() const {
    if (!json_->is_string())
      reject("a text in quotes");
    return json_->get<std::string>();
  }

  [[nodiscard]] std::vector<Entry> list() const {
    if (!json_->is_array() || json_->empty())
      reject("a list in [ ] with at least one item");
    std::vector<Entry> items;
    for (const auto& item : *json_)
      items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
    return items;
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    if (!json_->is_object() || json_->empty())
      reject("an object in { } with at least one key");
    std::vector<std::string> keys;
    for (const auto& item : json_->items())
      keys.push_back(item.key());
    return keys;
  }

  /// A mistyped key would otherwise leave a coefficient at its default without a word.
  void allow_only(const std::vector<std::string>& allowed) const {
    for (const auto& key : keys())
      if (std::ranges::find(allowed, key) == allowed.end())
        reject_name(path_.empty() ? "key" : path_ + " key", key, allowed);
  }

  [[nodiscard]] std::optional<Entry> find(const std::string& key) const {
    if (!json_->contains(key))
      return std::nullopt;
    return Entry{json_->at(key), (path_.empty() ? "" : path_ + ".") + printable(key)};
  }

  [[nodiscard]] Entry at(const std::string& key) const {
    if (auto entry = find(key))
      return *entry;
    throw UsageError{fmt::format("{} lacks the key \"{}\"", name(), key)};
  }

  [[nodiscard]] std::optional<double> number_at(const std::string& key, Limits limits) const {
    const auto entry = find(key);
    return entry ? std::optional{entry->number(limits)} : std::nullopt;
  }

  [[nodiscard]] std::string text_at(const std::string& key, const std::string& otherwise) const {
    const auto entry = find(key);
    return entry ? entry->text() : otherwise;
  }

private:
  [[nodiscard]] std::string name() const { return path_.empty() ? "the model" : path_; }

  const Json* json_;
  std::string path_;
};

/// Reads a list of objects, each under the number at one of its keys.
template <class Value, class Read>
std::map<double, Value> read_table(const Entry& list, const std::vector<std::string>& keys,
                                   Limits limits, Read read) {
  std::map<double, Value> table;
  for (const auto& item : list.list()) {
    item.allow_only(keys);
    const auto key = item.at(keys.front());
    if (!table.emplace(key.number(limits), read(item)).second)
      key.reject("different from those before it");
  }
  return table;
}

PowerRange read_range(const Entry& entry) {
  const PowerRange range{entry.number_at("idle_watts", any_watts),
                         entry.number_at("max_watts", some_watts)};
  if (range.max_watts && range.idle_watts > range.max_watts)
    entry.at("max_watts").reject("at least idle_watts");
  return range;
}

CyclesModel read_cycles(const Entry& entry) {
  entry.allow_only({"cycles_event", "reference_event", "reference_multiplier", "polynomials"});
  CyclesModel model;
  model.cycles_event = entry.text_at("cycles_event", model.cycles_event);
  model.reference_event = entry.text_at("reference_event", model.reference_event);
  model.reference_multiplier = entry.number_at("reference_multiplier", any_multiplier).value_or(1);
  model.by_multiplier = read_table<Polynomial>(
      entry.at("polynomials"), {"multiplier", "coefficients"}, any_multiplier,
      [](const Entry& item) {
        constexpr std::size_t most_coefficients = 8;
        Polynomial polynomial;
        for (const auto& coefficient : item.at("coefficients").list())
          polynomial.push_back(
              coefficient.number(polynomial.empty() ? any_watts : any_coefficient));
        if (polynomial.size() < 2 || polynomial.size() > most_coefficients)
          item.at("coefficients").reject("2 to 8 numbers, the first being the idle watts");
        return polynomial;
      });
  return model;
}

DiskCurve read_disk_curve(const Entry& entry) {
  return read_table<DiskPiece>(
      entry, {"from_bytes_per_second", "watts", "joules_per_byte"}, {0, 1e15},
      [](const Entry& item) {
        return DiskPiece{item.number_at("watts", any_coefficient).value_or(0),
                         item.number_at("joules_per_byte", any_coefficient).value_or(0)};
      });
}

DiskModel read_disk(const Entry& entry) {
  entry.allow_only({"idle_watts", "read", "write"});
  return {entry.number_at("idle_watts", any_watts).value_or(0), read_disk_curve(entry.at("read")),
          read_disk_curve(entry.at("write"))};
}

void read_prices(const Entry& entry, std::size_t first_term, Weights& weights) {
  entry.allow_only({priced_events.begin(), priced_events.end()});
  for (std::size_t event = 0; event < priced_events.size(); ++event)
    if (const auto price = entry.number_at(std::string{priced_events[event]}, any_price)) {
      weights.of_term[first_term + event] = *price;
      weights.uses.set(event);
    }
}

Weights read_weights(const Entry& entry) {
  entry.allow_only(
      {"idle_watts", "max_watts", "wake_watts", "joules_per_event", "scaled_joules_per_event"});
  Weights weights{.of_term = {entry.at("idle_watts").number(any_watts),
                              entry.number_at("wake_watts", any_watts).value_or(0)},
                  .max_watts = entry.at("max_watts").number(some_watts)};
  std::ignore = read_range(entry);
  read_prices(entry.at("joules_per_event"), first_fixed_term, weights);
  if (const auto scaled = entry.find("scaled_joules_per_event")) {
    read_prices(*scaled, first_scaled_term, weights);
    weights.uses.set(frequency_signal);
  }
  if (!tells_activity(weights.uses))
    entry.at("joules_per_event").reject("an object with cpu_seconds or cycles, if only as 0");
  return weights;
}

void check_version(const Entry& root) {
  std::ignore = root.keys();
  const auto version = root.at("version");
  if (version.number({1, 1e6}) != model_version)
    version.reject(fmt::format("{} for this release of Ergon", model_version));
}

Model read_model(const Entry& root) {
  check_version(root);
  root.allow_only({"version", "formula", "description", "idle_watts", "max_watts", "tdp_watts",
                   "tdp_factor", "hardware_threads", "frequencies", "joules_per_event", "cycles",
                   "learned", "disk"});
  Model model;
  model.formula = lower_case(root.text_at("formula", model.formula));
  if (const auto names = power_formula_names(); std::ranges::count(names, model.formula) == 0)
    reject_name("formula", model.formula, names);
  model.description = root.text_at("description", "");
  model.range = read_range(root);
  model.tdp_watts = root.number_at("tdp_watts", some_watts);
  model.tdp_factor = root.number_at("tdp_factor", {0.01, 10}).value_or(model.tdp_factor);
  model.hardware_threads = root.number_at("hardware_threads", {1, 65536});
  if (const auto list = root.find("frequencies"))
    model.volts_by_mhz =
        read_table<double>(*list, {"mhz", "volts"}, {10, 20000},
                           [](const Entry& item) { return item.at("volts").number({0.1, 10}); });
  if (const auto prices = root.find("joules_per_event"))
    for (const auto& event : prices->keys())
      model.joules_per_event[event] = prices->at(event).number(any_coefficient);
  if (const auto cycles = root.find("cycles"))
    model.cycles = read_cycles(*cycles);
  if (const auto learned = root.find("learned")) {
    learned->allow_only({learnable_devices.begin(), learnable_devices.end()});
    for (const auto& device : learned->keys())
      model.learned[device] = read_weights(learned->at(device));
  }
  if (const auto disk = root.find("disk"))
    model.disk = read_disk(*disk);
  return model;
}

Json parse_json(std::string_view text) {
  constexpr std::size_t most_bytes = 1 << 20;
  constexpr int most_depth = 16;
  constexpr std::size_t most_keys = 1000;
  if (text.size() > most_bytes)
    throw UsageError{"it is over 1 MiB, which no model file is"};
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > most_depth)
      throw UsageError{"it is nested over 16 deep, which no model file is"};
    if (event == Json::parse_event_t::object_start)
      open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end)
      open_objects.pop_back();
    if (event != Json::parse_event_t::key)
      return true;
    if (!open_objects.back().insert(value.get<std::string>()).second)
      throw UsageError{fmt::format("the key {} is given twice", printable(value.dump()))};
    if (open_objects.back().size() > most_keys)
      throw UsageError{"an object has over 1,000 keys, which none in a model file has"};
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    constexpr std::size_t longest_shown = 300;
    std::string_view cause = error.what();
    take_until(cause, ' ');
    throw UsageError{
        fmt::format("it must be JSON in UTF-8: {}", printable(cause.substr(0, longest_shown)))};
  }
}

Json prices_json(const Weights& weights, std::size_t first_term) {
  Json json;
  for (std::size_t event = 0; event < priced_events.size(); ++event)
    if (weights.uses[event])
      json[priced_events[event]] = weights.of_term[first_term + event];
  return json;
}

Json weights_json(const Weights& weights) {
  Json json{{"idle_watts", weights.idle_watts()},
            {"max_watts", weights.max_watts},
            {"wake_watts", weights.of_term[wake_term]},
            {"joules_per_event", prices_json(weights, first_fixed_term)}};
  if (weights.uses[frequency_signal])
    json["scaled_joules_per_event"] = prices_json(weights, first_scaled_term);
  return json;
}

Json cycles_json(const CyclesModel& model) {
  Json json{{"cycles_event", model.cycles_event},
            {"reference_event", model.reference_event},
            {"reference_multiplier", model.reference_multiplier}};
  for (const auto& [multiplier, polynomial] : model.by_multiplier)
    json["polynomials"].push_back({{"multiplier", multiplier}, {"coefficients", polynomial}});
  return json;
}

Json disk_curve_json(const DiskCurve& curve) {
  Json json;
  for (const auto& [from, piece] : curve)
    json.push_back({{"from_bytes_per_second", from},
                    {"watts", piece.watts},
                    {"joules_per_byte", piece.joules_per_byte}});
  return json;
}

} // namespace

Model parse_model(std::string_view text, std::string_view origin) {
  try {
    return read_model({parse_json(text), ""});
  } catch (const UsageError& error) {
    throw UsageError{fmt::format("model file {}: {}", printable(origin), error.what())};
  }
}

std::string to_text(const Model& model) {
  Json json{{"version", model_version}, {"formula", model.formula}};
  if (!model.description.empty())
    json["description"] = model.description;
  for (const auto& [key, value] : {std::pair{"idle_watts", model.range.idle_watts},
                                   {"max_watts", model.range.max_watts},
                                   {"tdp_watts", model.tdp_watts},
                                   {"hardware_threads", model.hardware_threads}})
    if (value)
      json[key] = *value;
  if (model.tdp_factor != Model{}.tdp_factor)
    json["tdp_factor"] = model.tdp_factor;
  for (const auto& [mhz, volts] : model.volts_by_mhz)
    json["frequencies"].push_back({{"mhz", mhz}, {"volts", volts}});
  for (const auto& [event, joules] : model.joules_per_event)
    json["joules_per_event"][event] = joules;
  if (model.cycles)
    json["cycles"] = cycles_json(*model.cycles);
  for (const auto& [device, weights] : model.learned)
    json["learned"][device] = weights_json(weights);
  if (model.disk)
    json["disk"] = {{"idle_watts", model.disk->idle_watts},
                    {"read", disk_curve_json(model.disk->read)},
                    {"write", disk_curve_json(model.disk->write)}};
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

} // namespace ergon

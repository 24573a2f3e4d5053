#include <ergon/app/arguments.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cmath>
#include <fmt/format.h>
#include <sstream>

namespace ergon::app {

namespace po = boost::program_options;

namespace {

po::options_description to_boost(const Options& options) {
  constexpr unsigned line_width = 100;
  po::options_description all{line_width};
  for (const auto& [heading, members] : options.groups()) {
    po::options_description group{heading, line_width};
    for (const auto& [name, value, help] : members) {
      if (value.empty())
        group.add_options()(name.c_str(), help.c_str());
      else
        group.add_options()(name.c_str(), po::value<std::string>()->value_name(value),
                            help.c_str());
    }
    all.add(group);
  }
  return all;
}

[[noreturn]] void reject_option(const std::string& typed, const po::options_description& known) {
  std::vector<std::string> names;
  for (const auto& option : known.options())
    names.push_back("--" + option->long_name());
  reject_name("option", typed.substr(0, typed.find('=')), names);
}

/// An empty value is most often a shell variable that was not set. Only a command may be none.
void refuse_empty(const po::option_description& option) {
  if (const auto wanted = option.format_parameter(); wanted != "COMMAND")
    throw UsageError{
        fmt::format("--{} takes {}, but its value is empty", option.long_name(), wanted)};
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string_view, double> units{
      {"ns", 1},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},    {"sec", 1e9},
      {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
  const auto found = units.find(unit);
  return found == units.end() ? std::nullopt : std::optional{found->second};
}

} // namespace

void Options::add(const std::string& heading, const std::vector<Option>& options) {
  auto group = std::ranges::find(groups_, heading, &Group::heading);
  if (group == groups_.end())
    group = groups_.insert(group, {heading});
  group->options.insert(group->options.end(), options.begin(), options.end());
}

std::string Options::help() const {
  std::ostringstream text;
  text << to_boost(*this);
  return text.str();
}

Arguments::Arguments(const Options& options, std::span<const std::string> words,
                     bool wraps_command) {
  const auto known = to_boost(options);
  const auto take_rest = [&](std::vector<std::string>& rest) {
    std::vector<po::option> operands;
    const bool dashes = rest[0] == "--";
    // Boost also asks about single words, to see whether an option's value looks like an option.
    if (!dashes && (!wraps_command || rest[0].starts_with('-') || rest.size() == 1))
      return operands;
    if (dashes)
      after_dashes_.assign(rest.begin() + 1, rest.end());
    for (const auto& word : std::span{rest}.subspan(dashes ? 1 : 0)) {
      operands.emplace_back("", std::vector{word}).position_key = INT_MAX;
      operands.back().original_tokens = {word};
    }
    rest.clear();
    return operands;
  };
  try {
    constexpr int style =
        po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser{{words.begin(), words.end()}}
                            .options(known)
                            .style(style)
                            .extra_style_parser(take_rest)
                            .run();
    for (const auto& option : parsed.options) {
      if (!option.string_key.empty() && !option.value.empty() && option.value[0].empty())
        refuse_empty(known.find(option.string_key, false));
      given_.emplace_back(option.string_key, option.value.empty() ? "" : option.value[0]);
    }
  } catch (const po::unknown_option& error) {
    reject_option(error.get_option_name(), known);
  } catch (const po::error& error) {
    throw UsageError{printable(error.what())};
  }
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto& [given, value] : given_)
    if (given == name)
      values.push_back(value);
  return values;
}

bool Arguments::has(const std::string& name) const {
  return !all(name).empty();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  const auto values = all(name);
  return values.empty() ? std::nullopt : std::optional{values.back()};
}

std::optional<double> Arguments::number(const std::string& name) const {
  const auto typed = text(name);
  const auto value = typed ? parse_number<double>(*typed) : std::nullopt;
  if (typed && !(value && std::isfinite(*value)))
    throw UsageError{
        fmt::format("--{} takes a number such as 1.5, not '{}'", name, printable(*typed))};
  return value;
}

std::optional<std::chrono::nanoseconds> Arguments::duration(const std::string& name) const {
  const auto typed = text(name);
  const auto value = typed ? parse_duration(*typed) : std::nullopt;
  if (typed && (!value || value->count() <= 0))
    throw UsageError{
        fmt::format("--{} takes a time above zero such as 500ms, 30s, 5m or 1h, not '{}'", name,
                    printable(*typed))};
  return value;
}

std::optional<std::size_t> Arguments::choice(const std::string& name,
                                             std::span<const std::string> choices) const {
  const auto typed = text(name);
  if (!typed)
    return std::nullopt;
  const auto found = std::ranges::find(choices, lower_case(*typed));
  if (found == choices.end())
    reject_name("--" + name, *typed, choices);
  return found - choices.begin();
}

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto lowered = parse_number<double>(text) ? std::string{text} + "s" : lower_case(text);
  double total_ns = 0;
  std::string_view rest = lowered;
  do {
    const auto digits = std::min(rest.find_first_not_of("0123456789. "), rest.size());
    const auto end = std::min(rest.find_first_of("0123456789. ", digits), rest.size());
    const auto amount = parse_number<double>(rest.substr(0, digits));
    const auto unit = nanoseconds_in(rest.substr(digits, end - digits));
    if (!amount || !unit)
      return std::nullopt;
    total_ns += *amount * *unit;
    rest.remove_prefix(end);
  } while (!rest.empty());
  constexpr double century_ns = 3.2e18;
  if (total_ns > century_ns)
    return std::nullopt;
  return std::chrono::nanoseconds{std::llround(total_ns)};
}

} // namespace ergon::app

#include <ergon/app/service/config.hpp>

#include <ergon/app/common_options.hpp>
#include <ergon/app/service/text_file.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon::app {

namespace {

using Lines = std::vector<ConfigLine>;
using Keys = std::map<std::string, Option>;

constexpr std::size_t most_monitors = 256;

Keys keys_of(const Options& options) {
  Keys keys;
  for (const auto& group : options.groups())
    for (const auto& option : group.options)
      keys.emplace(option.name.substr(0, option.name.find(',')), option);
  keys.erase("config");
  return keys;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// Targets of all kinds replace each other.
std::string_view family_of(const std::string& key) {
  return is_one_of(key, {"match", "pid", "cgroup", "container"}) ? "app" : std::string_view{key};
}

void override_with(Lines& lines, const Lines& stronger) {
  std::set<std::string_view> replaced;
  for (const auto& line : stronger)
    replaced.insert(family_of(line.key));
  std::erase_if(lines, [&](const auto& line) { return replaced.contains(family_of(line.key)); });
  lines.insert(lines.end(), stronger.begin(), stronger.end());
}

/// Leaves a switch that is on bare, and one that is off not.
void read_switch(ConfigLine& line) {
  const auto word = lower_case(line.value);
  line.bare = line.bare || is_one_of(word, {"true", "yes", "on", "1"});
  if (!line.bare && !is_one_of(word, {"false", "no", "off", "0"}))
    throw UsageError{
        fmt::format("{} takes true or false, not '{}'", line.key, printable(line.value))};
}

const Option& option_of(const ConfigLine& line, const Keys& keys) {
  constexpr std::size_t longest_shown = 64;
  if (const auto found = keys.find(line.key); found != keys.end())
    return found->second;
  if (std::string_view rest = line.key; line.bare && keys.contains(std::string{take_word(rest)}))
    throw UsageError{"write a setting as KEY = VALUE"};
  std::vector<std::string> names;
  for (const auto& [name, option] : keys)
    names.push_back(name);
  reject_name("key", line.key.substr(0, longest_shown), names);
}

void add_setting(Lines& section, ConfigLine line, const Option& option,
                 const std::filesystem::path& folder) {
  const bool repeats = family_of(line.key) == "app" || option.help.ends_with("repeats") ||
                       option.value.ends_with("...");
  if (const auto earlier =
          repeats ? section.end() : std::ranges::find(section, line.key, &ConfigLine::key);
      earlier != section.end())
    throw UsageError{fmt::format("{} is set already, on line {}", line.key, earlier->number)};
  if (option.value.empty())
    read_switch(line);
  else if (line.value.empty())
    throw UsageError{fmt::format("{0} needs a value, as in {0} = {1}", line.key, option.value)};
  if ((is_one_of(option.value, {"FILE", "DIR"}) || line.key == "docker-socket") &&
      line.value != "-")
    line.value = folder / line.value;
  if (line.quoted || !is_one_of(line.key, {"app", "cgroup", "container"})) {
    section.push_back(std::move(line));
    return;
  }
  for (auto& item : split_list(line.value))
    section.push_back({line.number, line.key, std::move(item)});
}

struct ConfigSection {
  ConfigLine heading;
  Lines lines;
};

void add_section(std::vector<ConfigSection>& sections, const ConfigLine& heading) {
  for (const auto& section : sections)
    if (section.heading.value == heading.value)
      throw UsageError{fmt::format("there is a monitor of this name already, on line {}",
                                   section.heading.number)};
  if (sections.size() > most_monitors)
    throw UsageError{fmt::format("there may be {} monitors at most", most_monitors)};
  sections.push_back({heading});
}

/// The first has the lines before any heading.
std::vector<ConfigSection> read_sections(const std::filesystem::path& path, const Keys& keys) {
  const auto file = printable(path.native());
  std::vector<ConfigSection> sections(1);
  for (const auto& line : split_config(read_text_file(path, "the configuration"), file)) {
    try {
      if (line.key.empty())
        add_section(sections, line);
      else if (sections.size() > 1 && is_shared_option(line.key))
        throw UsageError{line.key + " holds for all monitors; put it before the first [section]"};
      else
        add_setting(sections.back().lines, line, option_of(line, keys), path.parent_path());
    } catch (const UsageError& error) {
      throw UsageError{at_line(file, line.number, error.what())};
    }
  }
  return sections;
}

std::vector<std::string> words_of(const Lines& lines, const Keys& keys) {
  std::vector<std::string> words;
  for (const auto& line : lines) {
    if (keys.at(line.key).value.empty()) {
      if (line.bare)
        words.push_back("--" + line.key);
    } else if (line.value.empty()) {
      words.insert(words.end(), {"--" + line.key, ""});
    } else {
      words.push_back(fmt::format("--{}={}", line.key, line.value));
    }
  }
  return words;
}

std::string with_place(const MonitorConfig& config, std::string_view message) {
  const auto names = [&](const ConfigLine& line) {
    return message.starts_with("--" + line.key + " ");
  };
  const auto quotes = [&](const ConfigLine& line) {
    return message.find("'" + printable(line.value) + "'") != std::string_view::npos ||
           message.find(" " + printable(line.value) + ": ") != std::string_view::npos ||
           (line.value.find('/') != std::string::npos &&
            message.find(printable(line.value)) != std::string_view::npos);
  };
  auto line = std::ranges::find_if(config.lines, quotes);
  if (line == config.lines.end())
    line = std::ranges::find_if(config.lines, names);
  if (line != config.lines.end())
    return line->number == 0 ? std::string{message} : at_line(config.file, line->number, message);
  if (config.name.empty())
    return fmt::format("{}: {}", config.file, message);
  return at_line(config.file, config.heading,
                 fmt::format("[{}]: {}", printable(config.name), message));
}

} // namespace

void MonitorConfig::blame(const std::function<void()>& action) const {
  try {
    action();
  } catch (const UsageError& error) {
    throw UsageError{with_place(*this, error.what())};
  } catch (const Error& error) {
    throw Error{with_place(*this, error.what())};
  }
}

std::vector<MonitorConfig> read_config(const Options& options, const Arguments& typed) {
  const auto keys = keys_of(options);
  const auto path = typed.text("config").value();
  Lines overrides;
  for (const auto& [name, value] : typed.in_order())
    if (name != "config")
      overrides.push_back({0, name.empty() ? "app" : name, value, true});
  const auto sections = read_sections(path, keys);
  std::vector<MonitorConfig> monitors;
  for (const auto& [heading, own] : std::span{sections}.subspan(sections.size() > 1 ? 1 : 0)) {
    auto lines = sections.front().lines;
    override_with(lines, own);
    override_with(lines, overrides);
    monitors.push_back({heading.value, Arguments{options, words_of(lines, keys), false},
                        printable(path), heading.number, lines});
  }
  return monitors;
}

bool is_shared_option(const std::string& name) {
  static const auto machine_keys = [] {
    Options options;
    describe_machine_options(options);
    return keys_of(options);
  }();
  return machine_keys.contains(name) || name == "self-profile";
}

} // namespace ergon::app

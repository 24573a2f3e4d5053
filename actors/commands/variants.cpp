#include <ergon/actors/commands/variants.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon {

namespace {

constexpr std::size_t most_variants = 10'000;
constexpr auto usual_shell = "/bin/sh";

void check_variant_count(double count) {
  if (count > most_variants)
    throw UsageError{
        fmt::format("the sweep gives over {} commands, which is the limit", most_variants)};
}

bool needs_shell(std::string_view text) {
  static const std::set<std::string_view> shell_words{
      ".",    ":",      "alias", "cd",   "command", "eval",   "exec",  "exit",  "export",
      "read", "source", "set",   "trap", "type",    "ulimit", "umask", "unset", "wait"};
  if (text.find_first_of("|&;<>()$`\\\"'*?[]#~{}!\n") != std::string_view::npos)
    return true;
  const auto first = take_word(text);
  return first.find('=') != std::string_view::npos || shell_words.contains(first);
}

std::string shell_for(std::string_view text, const std::string& asked) {
  return asked.empty() && needs_shell(text) ? usual_shell : asked;
}

std::vector<std::string> arguments_of(std::string_view text, const std::string& shell) {
  std::vector<std::string> words;
  if (!shell.empty() && !trim(text).empty())
    return {shell, "-c", std::string{text}};
  while (!trim(text).empty())
    words.emplace_back(take_word(text));
  return words;
}

/// Braces around any other name stay, as awk and the shell have their own uses for them.
std::string with_values(std::string_view text, const SweptValues& values) {
  std::string result;
  while (!text.empty()) {
    const auto end = text.starts_with('{') ? text.find_first_of("{}", 1) : std::string_view::npos;
    const auto found = end == std::string_view::npos || text[end] != '}'
                           ? values.end()
                           : values.find(std::string{text.substr(1, end - 1)});
    result += found == values.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == values.end() ? 1 : end + 1);
  }
  return result;
}

bool mentions(std::string_view text, const std::string& parameter) {
  return text.find('{' + parameter + '}') != std::string_view::npos;
}

std::vector<SweptValues> combinations_in(std::string_view text,
                                         const std::vector<SweptParameter>& parameters) {
  std::vector<SweptValues> all(1);
  for (const auto& [name, values] : parameters) {
    if (!mentions(text, name))
      continue;
    for (const auto& shorter : std::exchange(all, {}))
      for (const auto& value : values)
        all.emplace_back(shorter).emplace(name, value);
  }
  return all;
}

/// Adds a bound on the bytes of a command's variants to a total, which must not fill the memory.
double with_sweep_bytes(const std::string& text, const std::vector<SweptParameter>& parameters,
                        double bytes_so_far) {
  constexpr double most_bytes = 16 << 20;
  double count = 1;
  std::size_t longest = 0;
  std::size_t bytes = text.size();
  for (const auto& [name, values] : parameters) {
    if (values.empty() || !mentions(text, name))
      continue;
    const auto size =
        std::ranges::max(values, {}, [](const auto& value) { return value.size(); }).size();
    check_variant_count(count *= static_cast<double>(values.size()));
    longest = std::max(longest, size);
    bytes += size;
  }
  bytes += longest * static_cast<std::size_t>(std::ranges::count(text, '{'));
  bytes_so_far += count * static_cast<double>(bytes);
  if (bytes_so_far > most_bytes)
    throw UsageError{"the sweep's commands could take over 16 MiB in all, which is the limit"};
  return bytes_so_far;
}

void check_command_set(const CommandSet& set) {
  const auto count = set.commands.size();
  if (set.preparations.size() > 1 && set.preparations.size() != count)
    throw UsageError{fmt::format("give --prepare once, or once for each command, not {} times",
                                 set.preparations.size())};
  if (!set.names.empty() && set.names.size() != count)
    throw UsageError{"give --command-name once for each command"};
  auto everything = fmt::to_string(fmt::join(set.preparations, " "));
  for (const auto& words : set.commands)
    everything += fmt::format(" {}", fmt::join(words, " "));
  std::set<std::string> seen;
  for (const auto& [name, values] : set.parameters) {
    if (!seen.insert(name).second)
      throw UsageError{fmt::format("the parameter {} is given twice", printable(name))};
    if (name.empty() || name.find_first_of("{}") != std::string::npos ||
        !mentions(everything, name))
      throw UsageError{fmt::format("no command mentions the parameter '{0}'; write {{{0}}} where "
                                   "its value belongs",
                                   printable(name))};
  }
}

void add_variants(const CommandSet& set, std::size_t position, std::vector<CommandVariant>& all,
                  double& bytes) {
  const auto text = fmt::to_string(fmt::join(set.commands[position], " "));
  const auto name = set.names.empty() ? text : set.names[position];
  const auto preparation =
      set.preparations.empty() ? "" : set.preparations[position % set.preparations.size()];
  bytes = with_sweep_bytes(text + ' ' + preparation + ' ' + name, set.parameters, bytes);
  for (const auto& values : combinations_in(text + ' ' + preparation, set.parameters)) {
    CommandVariant variant{with_values(name, values), with_values(text, values),
                           with_values(preparation, values), values};
    if (trim(variant.text).empty())
      throw UsageError{"a command is empty"};
    for (const auto& [parameter, value] : values)
      if (!mentions(name, parameter))
        variant.name += fmt::format(" ({}={})", parameter, value);
    for (const auto& word : set.commands[position])
      variant.arguments.push_back(with_values(word, values));
    variant.preparation_arguments =
        arguments_of(variant.preparation, shell_for(variant.preparation, set.shell));
    all.push_back(std::move(variant));
  }
  check_variant_count(static_cast<double>(all.size()));
}

} // namespace

SweptParameter SweptParameter::listed(std::string name, std::string_view list) {
  std::vector<std::string> values(1);
  for (; !list.empty(); list.remove_prefix(1)) {
    const bool escaped = list.starts_with("\\,");
    list.remove_prefix(escaped ? 1 : 0);
    if (list[0] == ',' && !escaped)
      values.emplace_back();
    else
      values.back() += list[0];
  }
  return {std::move(name), std::move(values)};
}

SweptParameter SweptParameter::ranged(std::string name, double first, double last, double step) {
  if (!(step > 0 && last >= first && std::isfinite(last - first)))
    throw UsageError{fmt::format("the parameter {} cannot go from {} up to {} in steps of {}",
                                 printable(name), first, last, step)};
  // Without the margin, 0 to 0.3 in steps of 0.1 would stop short.
  constexpr double margin = 1e-9;
  const double steps = std::floor((last - first) / step + margin);
  check_variant_count(steps + 1);
  SweptParameter parameter{std::move(name)};
  for (int i = 0; i <= static_cast<int>(steps); ++i) {
    const double value = first + i * step;
    parameter.values.push_back(fmt::format("{:.15g}", std::abs(value) < margin * step ? 0 : value));
  }
  return parameter;
}

std::vector<CommandVariant> variants_of(const CommandSet& set) {
  check_command_set(set);
  std::vector<CommandVariant> all;
  double bytes = 0;
  for (std::size_t position = 0; position < set.commands.size(); ++position)
    add_variants(set, position, all, bytes);
  if (!set.as_text)
    return all;
  auto shell = set.shell;
  for (const auto& variant : all)
    shell = shell_for(variant.text, shell);
  for (auto& variant : all) {
    variant.arguments = arguments_of(variant.text, shell);
    variant.shell = shell;
  }
  return all;
}

} // namespace ergon

#include <ergon/sensors/energy/watts_text.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <utility>

namespace ergon {

namespace {

constexpr std::string_view ascii_digits = "0123456789";
constexpr std::string_view ascii_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

bool starts_with_any(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != std::string_view::npos;
}

std::string_view take_run(std::string_view& rest, std::string_view characters) {
  const auto run = rest.substr(0, rest.find_first_not_of(characters));
  rest.remove_prefix(run.size());
  return run;
}

/// Drops a leading Unix time, or a date and a time of day, with what separates them from the rest.
std::string_view without_timestamp(std::string_view line) {
  constexpr std::size_t unix_time_digits = 10;
  while (true) {
    auto rest = line;
    take_run(rest, "[\",;");
    const auto stamp = take_run(rest, "0123456789-+/:.TZ");
    const auto several = [&](char c) { return std::ranges::count(stamp, c) >= 2; };
    const bool unix_time =
        std::min(stamp.find_first_not_of(ascii_digits), stamp.size()) >= unix_time_digits;
    const bool date_or_time = stamp.size() >= 5 && (several('-') || several('/') || several('.') ||
                                                    stamp.find(':') != std::string_view::npos);
    if (!(unix_time || date_or_time) || take_run(rest, "]\",; \t").empty())
      return line;
    line = rest;
  }
}

/// Reads 1234.5, 1234,5, 1,234.5 or 1.234,5. It refuses 1,234, which is either of two numbers.
std::optional<double> parse_decimal(std::string text) {
  const auto last = text.find_last_of(".,");
  if (last == std::string::npos)
    return parse_number<double>(text);
  const char grouping = text[last] == '.' ? ',' : '.';
  if (const auto group = text.find(grouping); group != std::string::npos) {
    if (group == 0 || group > 3 || last - group != 4)
      return std::nullopt;
    text[last] = '.';
    return parse_number<double>(text.erase(group, 1));
  }
  if (text[last] == ',' && text.size() - last == 4 && last <= 3 && text[0] != '0')
    return std::nullopt;
  text[last] = '.';
  return parse_number<double>(text);
}

std::optional<double> units_per_watt(std::string_view unit) {
  const auto lower = lower_case(unit);
  if (lower == "w" || lower == "watt" || lower == "watts")
    return 1;
  if (lower == "kw")
    return 1e-3;
  if (lower == "uw")
    return 1e6;
  return lower == "mw" && unit[0] == 'm' ? std::optional{1e3} : std::nullopt;
}

/// A number in a line, with the text between it and the previous one, and the word after it.
struct Quantity {
  std::string_view label;
  std::string_view digits;
  std::string_view unit;
};

std::string_view take_digits(std::string_view& rest) {
  auto after = rest;
  auto size = take_run(after, "0123456789.,").find_last_of(ascii_digits) + 1;
  after = rest.substr(size);
  if (!take_run(after, "eE").empty()) {
    take_run(after, "+-");
    if (!take_run(after, ascii_digits).empty())
      size = rest.size() - after.size();
  }
  const auto digits = rest.substr(0, size);
  rest.remove_prefix(size);
  return digits;
}

/// Takes signs such as % and those beyond ASCII too, so that "45 °C" does not pass for a bare 45.
std::string_view take_unit(std::string_view& rest) {
  std::size_t size = 0;
  while (size < rest.size() && (starts_with_any(rest.substr(size), ascii_letters) ||
                                rest[size] == '%' || rest[size] == '/' || (rest[size] & 0x80) != 0))
    ++size;
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

std::vector<Quantity> quantities_in(std::string_view rest) {
  std::vector<Quantity> quantities;
  for (auto label = rest; !rest.empty();) {
    if (!take_run(rest, ascii_letters).empty()) {
      take_run(rest, ascii_digits); // The 1 of PSU1 is part of a name.
    } else if (starts_with_any(rest.substr(rest[0] == '.' ? 1 : 0), ascii_digits)) {
      label.remove_suffix(rest.size());
      Quantity quantity{label, take_digits(rest)};
      auto after = rest;
      take_run(after, " \t,;([\xc2\xa0\xe2\x80\xaf"); // With the bytes of the no-break spaces.
      const auto word = take_unit(after);
      if (!word.empty() && !starts_with_any(after, "=:_")) {
        quantity.unit = word;
        rest = after;
      }
      quantities.push_back(quantity);
      label = rest;
    } else {
      rest.remove_prefix(1);
    }
  }
  return quantities;
}

std::string_view last_word(std::string_view label) {
  label = label.substr(0, label.find_last_of(ascii_letters) + 1);
  return label.substr(label.find_last_not_of(ascii_letters) + 1);
}

/// Tools such as ipmitool print these beside the present power.
bool names_a_statistic(std::string_view label) {
  const auto lower = lower_case(label);
  return std::ranges::any_of(
      std::initializer_list<const char*>{"min", "max", "average", "avg", "peak", "limit", "cap",
                                         "reactive", "apparent"},
      [&](const char* word) { return lower.find(word) != std::string::npos; });
}

std::optional<double> power_scale(const Quantity& quantity, bool alone) {
  if (names_a_statistic(quantity.label))
    return std::nullopt;
  if (!quantity.unit.empty())
    return units_per_watt(quantity.unit);
  const auto word = last_word(quantity.label);
  const auto lower = lower_case(word);
  if (lower == "p" || lower.ends_with("power") || (word.empty() && alone))
    return 1;
  return units_per_watt(word);
}

/// Whether a number may be the end of the previous one, as the 234 of "1 234 W" is.
bool continues(const Quantity& previous, const Quantity& quantity) {
  auto digits = quantity.digits;
  return previous.unit.empty() && previous.digits.size() <= 3 &&
         last_word(quantity.label).empty() && take_run(digits, ascii_digits).size() == 3;
}

} // namespace

std::optional<double> parse_watts(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf"))
    line.remove_prefix(3);
  if (line.find('\0') != std::string_view::npos)
    return std::nullopt;
  const auto quantities = quantities_in(without_timestamp(trim(line)));
  std::optional<double> watts;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const auto& quantity = quantities[i];
    const auto scale = power_scale(quantity, quantities.size() == 1);
    if (!scale)
      continue;
    const auto number = parse_decimal(std::string{quantity.digits});
    const bool negative = quantity.label.ends_with('-') || quantity.label.ends_with("\u2212");
    if (watts || !number || (negative && *number != 0) ||
        (i > 0 && continues(quantities[i - 1], quantity)))
      return std::nullopt;
    watts = *number / *scale;
  }
  return watts <= most_meter_watts ? watts : std::nullopt;
}

} // namespace ergon

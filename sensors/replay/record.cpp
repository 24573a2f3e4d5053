#include <ergon/sensors/replay/record.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::replay {

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 64;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  if (const auto number = parse_number<std::int64_t>(
          text.substr(0, text.ends_with(".0") ? text.size() - 2 : text.size())))
    return number;
  // A larger number in exponent form may have lost digits.
  const auto number = parse_number<double>(text);
  if (number && std::abs(*number) < 1e12 && *number == std::floor(*number) &&
      text.find_first_of("eE") != text.npos)
    return static_cast<std::int64_t>(*number);
  return std::nullopt;
}

bool means_unknown(std::string_view text) {
  constexpr std::array<std::string_view, 5> words{"", "na", "n/a", "nan", "null"};
  return text.size() <= 4 && std::ranges::count(words, lower_case(text)) != 0;
}

double checked_amount(std::optional<double> number, std::string_view name, std::string_view text) {
  constexpr double largest = 2e19;
  if (!number || !std::isfinite(*number))
    throw BadRecord{
        fmt::format("{} is {}, which is not a plain number", excerpt(name), excerpt(text))};
  if (*number < 0 || *number > largest)
    throw BadRecord{fmt::format("{} is {}, which no counter can give", excerpt(name), *number)};
  return *number;
}

int checked_position(std::string_view text, std::string_view name) {
  constexpr int largest = 16383;
  const auto number = whole_number(text);
  if (!number || *number < 0 || *number > largest)
    throw BadRecord{
        fmt::format("the {} {} is not a number from 0 to {}", name, excerpt(text), largest)};
  return static_cast<int>(*number);
}

void Record::clear() {
  origin = Origin::none;
  interval_ns = 0;
  kind = Kind::container;
  labels.clear();
  samples.clear();
  values.clear();
}

std::uint32_t ColumnCatalog::look_up(Section section, int core, std::string_view name) {
  constexpr std::size_t most_columns = 16384;
  constexpr std::size_t longest_name = 1024;
  auto found = numbers_.find({section, core, name});
  if (found == numbers_.end()) {
    if (name.size() > longest_name)
      throw BadRecord{fmt::format("the name {} is over {} bytes", excerpt(name), longest_name)};
    if (columns_.size() == most_columns)
      throw Error{fmt::format("the input has more than {} different figures", most_columns)};
    Column column{.section = section, .name = std::string{name}, .core = core};
    if (section != Section::counter)
      column.unit = section == Section::field ? "s" : "J";
    const auto number = static_cast<std::uint32_t>(columns_.size());
    columns_.push_back(make_column(std::move(column)));
    successors_.push_back(number);
    found =
        numbers_.emplace(std::tuple{section, core, std::string_view{columns_.back()->name}}, number)
            .first;
  }
  successors_[latest_] = found->second;
  return latest_ = found->second;
}

bool SensorChoice::takes_new(std::string_view name) {
  constexpr std::size_t most_named = 20;
  if (!found_ && (!asked_ || name == name_)) {
    name_ = name;
    return found_ = true;
  }
  if (!(asked_ && found_) && others_.size() < most_named)
    others_.insert(excerpt(name));
  return false;
}

void SensorChoice::check_single() const {
  if (!asked_ && !others_.empty())
    throw UsageError{
        fmt::format("the input has reports of several sensors ({}, {}); choose one with --sensor",
                    excerpt(name_), fmt::join(others_, ", "))};
}

void SensorChoice::check_found() const {
  if (!found_ && !others_.empty())
    throw UsageError{fmt::format("the input has no report of the sensor {}, only of {}",
                                 excerpt(name_), fmt::join(others_, ", "))};
}

} // namespace ergon::replay

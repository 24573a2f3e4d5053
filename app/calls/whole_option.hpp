#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

namespace ergon::app {

/// Returns none if the option is not given. Throws a UsageError if it is no such number.
template <class Number>
std::optional<Number> whole_option(const Arguments& arguments, const std::string& name) {
  const auto typed = arguments.text(name);
  const auto number = typed ? parse_number<Number>(*typed) : std::nullopt;
  if (typed && !number)
    throw UsageError{"--" + name + " takes a whole number such as 5, not '" + printable(*typed) +
                     "'"};
  return number;
}

} // namespace ergon::app

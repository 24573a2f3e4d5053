#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <sstream>

namespace ergon::test {

/// Checks a RapidCheck property on 200 inputs from a fixed seed.
template <class Property>
void check_property(Property&& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 200;
  const auto result = rc::detail::checkTestable(std::forward<Property>(property),
                                                rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  CHECK(result.template is<rc::detail::SuccessResult>());
}

} // namespace ergon::test

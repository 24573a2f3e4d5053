#pragma once

#include <ergon/sensors/probe/call_settings.hpp>
#include <ergon/sensors/probe/protocol.hpp>

#include <set>

namespace ergon {

/// Decides by its name whether a function or scope is recorded.
class CallFilter {
public:
  explicit CallFilter(CallSettings settings) : settings_{std::move(settings)} {}

  [[nodiscard]] probe::Verdict judge(const std::string& name);

  /// Returns the patterns that have matched no name so far.
  [[nodiscard]] std::vector<std::string> idle_patterns() const;

private:
  CallSettings settings_;
  std::set<std::string> matched_;
};

} // namespace ergon

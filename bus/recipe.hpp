#pragma once

#include <functional>
#include <memory>
#include <string>

namespace ergon {

/// How to make a sensor, formula or reporter, at first and again after each failure.
template <class Part>
struct Recipe {
  std::string name; ///< What messages call it.
  std::function<std::unique_ptr<Part>()> make;
};

} // namespace ergon

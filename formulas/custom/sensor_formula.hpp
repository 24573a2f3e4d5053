#pragma once

#include <ergon/formulas/custom/extensions.hpp>

namespace ergon {

/// Lets a custom sensor run as a custom formula does, where it can delay no tick. Each frame that
/// it is given, merged or not, is one `read` and one `fill`.
[[nodiscard]] CustomFormula as_formula(const CustomSensor& sensor);

} // namespace ergon

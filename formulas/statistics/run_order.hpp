#pragma once

#include <cstdint>
#include <vector>

namespace ergon {

/// Returns which command each run takes. Every round has each command once, in an order of its
/// own, so a machine that drifts treats them alike. A seed gives the same order everywhere.
[[nodiscard]] std::vector<std::size_t> interleaved_order(std::size_t commands, std::size_t rounds,
                                                         std::uint32_t seed);

} // namespace ergon

#include <ergon/formulas/statistics/run_order.hpp>

#include <random>

namespace ergon {

std::vector<std::size_t> interleaved_order(std::size_t commands, std::size_t rounds,
                                           std::uint32_t seed) {
  // The standard fixes the generator's numbers, but not what std::shuffle makes of them.
  std::mt19937_64 random{seed};
  std::vector<std::size_t> order(commands * rounds);
  for (std::size_t run = 0; run < order.size(); ++run) {
    const auto command = run % commands;
    order[run] = command;
    std::swap(order[run], order[run - random() % (command + 1)]);
  }
  return order;
}

} // namespace ergon

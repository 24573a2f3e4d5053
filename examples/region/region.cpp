// Measures one block of code, and then the totals of named blocks on several threads.

#include <ergon/ergon.hpp>

#include <algorithm>
#include <iostream>
#include <random>
#include <thread>

std::vector<unsigned> random_numbers(std::size_t count) {
  std::vector<unsigned> numbers(count);
  std::ranges::generate(numbers, std::minstd_rand{});
  return numbers;
}

int main() {
  auto numbers = random_numbers(200'000);

  ergon::Regions regions;
  ergon::Region sorting{regions, "sort"};
  std::ranges::sort(numbers);
  const ergon::Cost cost = sorting.stop();
  std::cout << cost << '\n';

  const auto work = [&regions] {
    const ergon::Region job{regions, "job"};
    for (int round = 0; round < 10; ++round) {
      const ergon::Region generating{regions, "generate"};
      random_numbers(100'000);
    }
  };
  std::thread other{work};
  work();
  other.join();
  for (const auto& [name, total] : regions.totals())
    std::cout << name << ": " << total << '\n';
}

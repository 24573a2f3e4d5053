// Marks the phases of a job. It runs as usual by itself, and is profiled by
//   ergon record -o scopes.ergon --calls -- ./scopes && ergon report scopes.ergon --tree

#include <ergon/scope.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

namespace {

std::vector<unsigned long> generate(unsigned seed) {
  ERGON_SCOPE("generate");
  std::vector<unsigned long> numbers(200'000);
  std::generate(numbers.begin(), numbers.end(), std::mt19937{seed});
  return numbers;
}

} // namespace

int main() {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    ERGON_SCOPE("round");
    auto numbers = generate(seed);
    ergon_scope_begin("sort");
    std::sort(numbers.begin(), numbers.end());
    ergon_scope_end();
    std::cout << "median " << numbers[numbers.size() / 2] << '\n';
  }
}

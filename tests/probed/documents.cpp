// A threaded program with irregular calls: each of two threads has nlohmann's JSON library write,
// parse and compare random documents. Every function of that library and of the standard one's
// templates is instrumented. It takes a number of documents, and prints as `probed fib` does.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

namespace {

using nlohmann::json;

json random_value(std::minstd_rand& random, int levels) {
  const auto kind = levels > 3 ? 4 + random() % 2 : random() % (levels > 0 ? 6 : 4);
  const auto text = [&] { return std::string(random() % 24, "ab\"\n"[random() % 4]); };
  switch (kind) {
  case 0: return random() % 2 == 0;
  case 1: return random() >> random() % 30;
  case 2: return static_cast<double>(random()) / 977;
  case 3: return text();
  default: break;
  }
  json whole = kind == 4 ? json::array() : json::object();
  for (auto left = random() % 8; left > 0; --left)
    (kind == 4 ? whole[whole.size()] : whole[text()]) = random_value(random, levels - 1);
  return whole;
}

} // namespace

int main(int /*count*/, char** words) {
  const long documents = std::stol(words[1]);
  std::atomic<long> equal = 0;
  const auto work = [&](unsigned seed) {
    std::minstd_rand random{seed};
    for (long done = 0; done < documents / 2; ++done) {
      const auto document = random_value(random, 4);
      equal += json::parse(document.dump()) == document ? 1 : 0;
    }
  };
  const auto start = std::chrono::steady_clock::now();
  {
    const std::jthread first{work, 1U};
    const std::jthread second{work, 2U};
  }
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  std::printf("%ld\n%lld ns\n", equal.load(), static_cast<long long>(took.count()));
}

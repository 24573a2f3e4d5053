#pragma once

#include <ergon/tests/support/support.hpp>

namespace ergon::test {

/// Gathers what a callback on another thread is given.
template <class Item>
class Collected {
public:
  [[nodiscard]] auto callback() {
    return [this](const Item& item) {
      const std::lock_guard lock{mutex_};
      items_.push_back(item);
    };
  }

  [[nodiscard]] std::vector<Item> items() const {
    const std::lock_guard lock{mutex_};
    return items_;
  }

  /// Waits for the item with this number, counting from 1.
  [[nodiscard]] Item await(std::size_t number) const {
    REQUIRE(eventually([&] { return items().size() >= number; }));
    return items()[number - 1];
  }

private:
  mutable std::mutex mutex_;
  std::vector<Item> items_;
};

} // namespace ergon::test

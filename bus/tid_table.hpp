#pragma once

#include <array>
#include <unordered_map>

namespace ergon {

/// A value for each thread, for code that looks one up at every event. A small direct-mapped cache
/// spares the threads that are busy the hash table's division and pointer chase.
template <class Value>
class TidTable {
public:
  TidTable() = default;
  TidTable(const TidTable& other) : values_{other.values_} {}
  TidTable& operator=(TidTable other) {
    values_.swap(other.values_);
    recent_ = {};
    return *this;
  }
  ~TidTable() = default;

  /// Returns null for a thread that has no value. Values stay in place until they are erased.
  [[nodiscard]] Value* find(int tid) {
    auto& recent = recent_for(tid);
    if (recent == nullptr || recent->first != tid) [[unlikely]] {
      const auto found = values_.find(tid);
      if (found == values_.end())
        return nullptr;
      recent = &*found;
    }
    return &recent->second;
  }

  Value& operator[](int tid) {
    auto* value = find(tid);
    return value != nullptr ? *value : values_[tid];
  }

  void erase(int tid) {
    recent_for(tid) = nullptr;
    values_.erase(tid);
  }

  [[nodiscard]] auto begin() { return values_.begin(); }
  [[nodiscard]] auto end() { return values_.end(); }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }

private:
  auto& recent_for(int tid) { return recent_[static_cast<unsigned>(tid) % recent_.size()]; }

  std::unordered_map<int, Value> values_;
  std::array<std::pair<const int, Value>*, 2048> recent_{};
};

} // namespace ergon

#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

namespace ergon::traces {

/// A value for each text, for code that looks one up at every event. A direct-mapped cache, whose
/// slot comes from a text's two ends, spares most lookups the full hash and the pointer chase.
template <class Value>
class TextTable {
public:
  /// Calls `make` for a text that is new.
  template <class Make>
  Value get(std::string_view text, const Make& make) {
    auto& recent = recent_[slot_of(text)];
    if (recent.text.data() == nullptr || recent.text != text) [[unlikely]] {
      auto found = values_.find(text);
      if (found == values_.end())
        found = values_.emplace(text, make()).first;
      recent = {found->first, found->second};
    }
    return recent.value;
  }

private:
  static constexpr unsigned slot_bits = 13;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  struct Recent {
    std::string_view text;
    Value value{};
  };

  static std::size_t slot_of(std::string_view text) {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    if (text.size() < sizeof head) {
      for (const char c : text)
        head = head << 8 | static_cast<unsigned char>(c);
    } else {
      std::memcpy(&head, text.data(), sizeof head);
      std::memcpy(&tail, text.data() + text.size() - sizeof tail, sizeof tail);
    }
    constexpr std::uint64_t golden = 0x9e37'79b9'7f4a'7c15;
    return (head + (tail ^ tail >> 32) * golden + text.size()) * golden >> (64 - slot_bits);
  }

  std::unordered_map<std::string, Value, Hash, std::equal_to<>> values_;
  std::vector<Recent> recent_ = std::vector<Recent>(1 << slot_bits);
};

} // namespace ergon::traces

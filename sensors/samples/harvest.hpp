#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/samples/code_files.hpp>
#include <ergon/sensors/samples/jit_code.hpp>

#include <variant>

namespace ergon {

/// Keeps what a thread in the background has to say, until somebody can pass it on.
class Remarks : public Diagnostics {
public:
  void count(Anomaly anomaly, std::uint64_t times) override { counts_[anomaly] += times; }
  void notice(const std::string& text) override {
    if (std::ranges::count(notices_, text) == 0)
      notices_.push_back(text);
  }

  void pass_to(Diagnostics& diagnostics) const {
    for (const auto& [anomaly, times] : counts_)
      if (times > 0)
        diagnostics.count(anomaly, times);
    for (const auto& text : notices_)
      diagnostics.notice(text);
  }

private:
  std::map<Anomaly, std::uint64_t> counts_;
  std::vector<std::string> notices_;
};

struct UnknownCode {};
struct KernelCode {};

using Code =
    std::variant<UnknownCode, KernelCode, std::shared_ptr<CodeFile>, std::shared_ptr<JitCode>>;

/// An instruction: by its address in its file, or in memory if it has none.
struct Place {
  Code code;
  std::uint64_t address = 0;
};

/// Unwound stacks without names, as a tree. Its paths are numbered from 1.
class PlaceTree {
public:
  struct Node {
    StackId caller = 0;
    Place place;
  };

  /// Takes the innermost frame first.
  [[nodiscard]] StackId add(std::span<const Place> frames);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

private:
  struct Key {
    StackId caller = 0;
    std::uintptr_t code = 0;
    std::uint64_t address = 0;

    bool operator==(const Key&) const = default;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      return (key.address ^ key.code) * 0x9E3779B97F4A7C15 + key.caller;
    }
  };

  std::vector<Node> nodes_;
  std::unordered_map<Key, StackId, Hash> ids_;
};

/// The samples of one tick, unwound but not yet named.
struct Harvest {
  CallBatch batch; ///< Without symbols and stacks. Its samples are on paths of `places`.
  PlaceTree places;
  Remarks remarks;
  bool last = false;
};

} // namespace ergon

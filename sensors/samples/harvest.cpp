#include <ergon/sensors/samples/harvest.hpp>

#include <ranges>

namespace ergon {

namespace {

std::uintptr_t identity_of(const Code& code) {
  if (const auto* file = std::get_if<std::shared_ptr<CodeFile>>(&code))
    return reinterpret_cast<std::uintptr_t>(file->get());
  if (const auto* generated = std::get_if<std::shared_ptr<JitCode>>(&code))
    return reinterpret_cast<std::uintptr_t>(generated->get());
  return code.index();
}

} // namespace

StackId PlaceTree::add(std::span<const Place> frames) {
  StackId path = 0;
  for (const auto& frame : std::views::reverse(frames)) {
    const auto [entry, added] = ids_.try_emplace({path, identity_of(frame.code), frame.address},
                                                 static_cast<StackId>(nodes_.size() + 1));
    if (added)
      nodes_.push_back({path, frame});
    path = entry->second;
  }
  return path;
}

} // namespace ergon

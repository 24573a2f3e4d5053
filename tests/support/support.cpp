#include <ergon/tests/support/support.hpp>

#include <algorithm>
#include <iostream>

namespace ergon::test {

namespace fs = std::filesystem;

void Heard::count(Anomaly anomaly, std::uint64_t times) {
  const std::lock_guard lock{mutex_};
  counts_.at(static_cast<std::size_t>(anomaly)) += times;
}

void Heard::notice(const std::string& text) {
  const std::lock_guard lock{mutex_};
  notices_.push_back(text);
}

std::uint64_t Heard::times(Anomaly anomaly) const {
  const std::lock_guard lock{mutex_};
  return counts_.at(static_cast<std::size_t>(anomaly));
}

bool Heard::said(std::string_view part) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::any_of(
      notices_, [&](const std::string& text) { return text.find(part) != std::string::npos; });
}

void skip(std::string_view reason) {
  std::cout << "skipped: " << reason << '\n' << std::flush;
}

std::optional<fs::path> shared_data(const fs::path& name) {
  auto path = source_dir().parent_path() / "shared/data" / name;
  if (fs::exists(path))
    return path;
  skip("../shared/data/" + name.string() + " is absent");
  return std::nullopt;
}

} // namespace ergon::test

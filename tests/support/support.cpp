#include <ergon/tests/support/support.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace ergon::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  auto name = (fs::temp_directory_path() / "ergon-test-XXXXXX").string();
  REQUIRE(::mkdtemp(name.data()) != nullptr);
  path_ = name;
  fs::permissions(path_, static_cast<fs::perms>(0755));
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
  auto file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << content;
  return file;
}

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

fs::path source_dir() {
  return ERGON_SOURCE_DIR;
}

fs::path binary_dir() {
  return ERGON_BINARY_DIR;
}

std::string content_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream{path, std::ios::binary}.rdbuf();
  return text.str();
}

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + 30s;
  while (!condition()) {
    if (steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

} // namespace ergon::test

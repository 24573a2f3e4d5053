#include <ergon/tests/support/scratch.hpp>

#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

namespace ergon::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  auto name = (fs::temp_directory_path() / "ergon-test-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr)
    throw std::system_error{errno, std::generic_category(), name};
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

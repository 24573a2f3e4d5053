#include <ergon/tests/fuzz/fuzzer.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/support/scratch.hpp>

namespace ergon::fuzz {

namespace {

void (*chosen_target)(std::string_view) = nullptr;

const test::Scratch& scratch() {
  static const test::Scratch files;
  return files;
}

} // namespace

Fuzzer::Fuzzer(void (*target)(std::string_view)) {
  chosen_target = target;
}

const std::filesystem::path& folder() {
  return scratch().path();
}

std::filesystem::path as_file(std::string_view bytes, const std::filesystem::path& name) {
  // Truncating a file makes ext4 write it to the disk, which takes longer than most targets.
  std::filesystem::remove(folder() / name);
  return scratch().write(name, bytes);
}

Diagnostics& unheard() {
  static struct : Diagnostics {
    void count(Anomaly /*anomaly*/, std::uint64_t /*times*/) override {}
    void notice(const std::string& /*text*/) override {}
  } diagnostics;
  return diagnostics;
}

void require(bool holds, std::string_view what) {
  if (!holds)
    throw std::logic_error{"it is not true that " + std::string{what}};
}

} // namespace ergon::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    ergon::fuzz::chosen_target({data, size});
  } catch (const ergon::Error& refusal) {
    ergon::fuzz::require(*refusal.what() != '\0', "a refusal names its cause");
  }
  return 0;
}

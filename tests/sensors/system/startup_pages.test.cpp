#include <ergon/sensors/system/startup_pages.hpp>

#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/support/support.hpp>

#include <array>
#include <sys/mman.h>

namespace ergon::test {

TEST_CASE("releasing start-up pages unmaps the libraries' pages, and keeps a patched one") {
  const auto file_kilobytes = [] {
    const auto status = read_file("/proc/self/status").value();
    return std::stol(status.substr(status.find("RssFile:") + 8));
  };
  constexpr std::size_t largest_page = 65536;
  alignas(largest_page) static constexpr std::array<char, largest_page> constants{'a'};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): as a debugger would.
  auto* page = const_cast<char*>(constants.data());
  volatile char& patched = *page;
  REQUIRE(::mprotect(page, largest_page, PROT_READ | PROT_WRITE) == 0);
  patched = 'b';
  REQUIRE(::mprotect(page, largest_page, PROT_READ) == 0);
  const auto before = file_kilobytes();
  release_startup_pages();
  CHECK(file_kilobytes() < before);
  CHECK(char{patched} == 'b');
}

} // namespace ergon::test

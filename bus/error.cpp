#include <ergon/bus/error.hpp>

#include <system_error>

namespace ergon {

std::string with_errno(std::string_view what, int error_number) {
  return std::string{what} + ": " + std::generic_category().message(error_number);
}

} // namespace ergon

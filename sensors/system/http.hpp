#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace ergon {

struct HttpRequest {
  std::string url;
  std::filesystem::path unix_socket; ///< If set, the request goes there and to no host or proxy.
  std::chrono::milliseconds timeout{2000};
  std::size_t most_bytes = 1 << 20;
  int cancel_descriptor = -1; ///< The request fails as soon as this becomes readable.
};

/// Returns the body of a successful reply, or throws an Error that gives the cause but not the
/// URL, which may hold a password. It follows no redirect. The first call loads libcurl.
[[nodiscard]] std::string http_get(const HttpRequest& request);

} // namespace ergon

#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ergon {

struct HttpRequest {
  std::string url;
  std::filesystem::path unix_socket; ///< If set, the request goes there and to no host or proxy.
  std::chrono::milliseconds timeout{2000};
  std::size_t most_bytes = 1 << 20;
  int cancel_descriptor = -1;      ///< The request fails as soon as this becomes readable.
  std::optional<std::string> body; ///< If set, the request is a POST.
  std::vector<std::string> headers;
  std::string basic_credentials; ///< As USER:PASSWORD.
};

struct HttpReply {
  long status = 0;
  std::string body;

  [[nodiscard]] bool succeeded() const { return status / 100 == 2; }
};

/// Sends one request at a time, and keeps connections open between them. It follows no redirect.
class HttpClient {
public:
  /// The first one loads libcurl, or throws an Error.
  HttpClient();

  /// Without a reply, throws an Error that gives the cause but not the URL, which may hold a
  /// password.
  [[nodiscard]] HttpReply send(const HttpRequest& request);

private:
  std::shared_ptr<void> loop_;
};

/// Returns the body of a successful reply, and otherwise throws as HttpClient does.
[[nodiscard]] std::string http_get(const HttpRequest& request);

} // namespace ergon

#include <ergon/sensors/system/http.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/shared_library.hpp>

#include <curl/curl.h>
#include <fmt/format.h>
#include <memory>

namespace ergon {

namespace {

struct Curl {
  SharedLibrary library{"libcurl.so.4"};
#define ERGON_CURL(name)                                                                           \
  decltype(curl_##name)* name = library.require<decltype(curl_##name)>("curl_" #name)
  ERGON_CURL(global_init);
  ERGON_CURL(easy_init);
  ERGON_CURL(easy_setopt);
  ERGON_CURL(easy_getinfo);
  ERGON_CURL(easy_strerror);
  ERGON_CURL(easy_cleanup);
  ERGON_CURL(multi_init);
  ERGON_CURL(multi_add_handle);
  ERGON_CURL(multi_perform);
  ERGON_CURL(multi_poll);
  ERGON_CURL(multi_info_read);
  ERGON_CURL(multi_cleanup);
#undef ERGON_CURL
  CURLcode started = global_init(CURL_GLOBAL_DEFAULT);
};

struct HttpBody {
  std::string text;
  std::size_t most_bytes = 0;
};

std::size_t append_to_body(const char* data, std::size_t /*one*/, std::size_t size, void* target) {
  auto& body = *static_cast<HttpBody*>(target);
  if (body.text.size() + size > body.most_bytes)
    return 0;
  body.text.append(data, size);
  return size;
}

void set_options(const Curl& curl, CURL* transfer, const HttpRequest& request, HttpBody& body) {
  curl.easy_setopt(transfer, CURLOPT_URL, request.url.c_str());
  curl.easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
  curl.easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
  curl.easy_setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_ANY);
  curl.easy_setopt(transfer, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl.easy_setopt(transfer, CURLOPT_WRITEFUNCTION, append_to_body);
  curl.easy_setopt(transfer, CURLOPT_WRITEDATA, &body);
  if (!request.unix_socket.empty()) {
    curl.easy_setopt(transfer, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
    curl.easy_setopt(transfer, CURLOPT_PROXY, "");
  }
}

CURLcode run_transfer(const Curl& curl, CURLM* loop, int cancel_descriptor) {
  constexpr int longest_wait_ms = 1000;
  curl_waitfd cancel{cancel_descriptor, CURL_WAIT_POLLIN, 0};
  int count = 0;
  while (curl.multi_perform(loop, &count) == CURLM_OK && count > 0 && cancel.revents == 0)
    curl.multi_poll(loop, &cancel, cancel_descriptor < 0 ? 0 : 1, longest_wait_ms, nullptr);
  const auto* message = curl.multi_info_read(loop, &count);
  return message != nullptr ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
}

} // namespace

std::string http_get(const HttpRequest& request) {
  static const Curl curl;
  HttpBody body{{}, request.most_bytes};
  // The transfer is destroyed first, which takes it out of the loop.
  const std::unique_ptr<CURLM, decltype(curl.multi_cleanup)> loop{curl.multi_init(),
                                                                  curl.multi_cleanup};
  const std::unique_ptr<CURL, decltype(curl.easy_cleanup)> transfer{curl.easy_init(),
                                                                    curl.easy_cleanup};
  if (curl.started != CURLE_OK || !loop || !transfer)
    throw Error{"libcurl did not start"};
  set_options(curl, transfer.get(), request, body);
  curl.multi_add_handle(loop.get(), transfer.get());
  const auto result = run_transfer(curl, loop.get(), request.cancel_descriptor);
  if (result == CURLE_WRITE_ERROR)
    throw Error{fmt::format("the reply is longer than {} bytes", request.most_bytes)};
  if (result != CURLE_OK)
    throw Error{curl.easy_strerror(result)};
  long status = 0;
  curl.easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2)
    throw Error{fmt::format("the server answered with status {}", status)};
  return std::move(body.text);
}

} // namespace ergon

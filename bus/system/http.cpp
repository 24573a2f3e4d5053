#include <ergon/bus/system/http.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>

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
  ERGON_CURL(slist_append);
  ERGON_CURL(slist_free_all);
#undef ERGON_CURL
  CURLcode started = global_init(CURL_GLOBAL_DEFAULT);
};

const Curl& loaded_curl() {
  static const Curl curl;
  return curl;
}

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
  if (request.body) {
    curl.easy_setopt(transfer, CURLOPT_POSTFIELDS, request.body->c_str());
    curl.easy_setopt(transfer, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body->size()));
  }
  if (request.basic_credentials.empty())
    curl.easy_setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_ANY);
  else
    curl.easy_setopt(transfer, CURLOPT_USERPWD, request.basic_credentials.c_str());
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

HttpClient::HttpClient() : loop_{loaded_curl().multi_init(), loaded_curl().multi_cleanup} {
  if (loaded_curl().started != CURLE_OK || !loop_)
    throw Error{"libcurl did not start"};
}

HttpReply HttpClient::send(const HttpRequest& request) {
  const auto& curl = loaded_curl();
  HttpBody body{{}, request.most_bytes};
  curl_slist* list = nullptr;
  for (const auto& header : request.headers)
    list = curl.slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, decltype(curl.slist_free_all)> headers{list,
                                                                           curl.slist_free_all};
  // Destroying the transfer takes it out of the loop.
  const std::unique_ptr<CURL, decltype(curl.easy_cleanup)> transfer{curl.easy_init(),
                                                                    curl.easy_cleanup};
  if (!transfer)
    throw Error{"libcurl did not start"};
  set_options(curl, transfer.get(), request, body);
  curl.easy_setopt(transfer.get(), CURLOPT_HTTPHEADER, headers.get());
  curl.multi_add_handle(loop_.get(), transfer.get());
  const auto result = run_transfer(curl, loop_.get(), request.cancel_descriptor);
  if (result == CURLE_WRITE_ERROR)
    throw Error{fmt::format("the reply is longer than {} bytes", request.most_bytes)};
  if (result != CURLE_OK)
    throw Error{curl.easy_strerror(result)};
  HttpReply reply{0, std::move(body.text)};
  curl.easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

std::string http_get(const HttpRequest& request) {
  auto reply = HttpClient{}.send(request);
  if (!reply.succeeded())
    throw Error{fmt::format("the server answered with status {}", reply.status)};
  return std::move(reply.body);
}

} // namespace ergon

#include <ergon/bus/system/http.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>
#include <ergon/tests/sensors/system/http_server.hpp>

namespace ergon::test {

TEST_CASE("http_get returns the body, up to its limit") {
  const HttpServer server{"12345"};
  CHECK(http_get({.url = server.url + "/a?b=c", .most_bytes = 5}) == "12345");
  CHECK(server.requests() == std::vector<std::string>{"GET /a?b=c HTTP/1.1"});
  CHECK_THROWS_WITH_AS((void)http_get({.url = server.url, .most_bytes = 4}),
                       "the reply is longer than 4 bytes", Error);
}

TEST_CASE("http_get names a bad status, a timeout and a protocol that is not HTTP") {
  const HttpServer missing{"no", 404};
  CHECK_THROWS_WITH((void)http_get({missing.url}), "the server answered with status 404");
  const HttpServer hung{"", HttpServer::never_answer};
  CHECK_THROWS_WITH((void)http_get({hung.url, {}, std::chrono::milliseconds{20}}),
                    "Timeout was reached");
  const Scratch scratch;
  CHECK_THROWS_WITH((void)http_get({"file://" + scratch.write("a", "1").string()}),
                    "Unsupported protocol");
}

TEST_CASE("a request on a unix socket passes a proxy by") {
  const Scratch scratch;
  const HttpServer proxy{"proxy"};
  const HttpServer server{"socket", 200, scratch.path() / "sock"};
  ::setenv("http_proxy", proxy.url.c_str(), 1);
  CHECK(http_get({"http://localhost/a", scratch.path() / "sock"}) == "socket");
  ::unsetenv("http_proxy");
  CHECK(server.requests() == std::vector<std::string>{"GET /a HTTP/1.1"});
  CHECK(proxy.requests().empty());
}

TEST_CASE("a shared library gives its functions, and names what is missing") {
  const SharedLibrary library{"libm.so.6"};
  CHECK(library.require<double(double)>("sqrt")(9) == 3);
  CHECK((library.find<void()>("absent") == nullptr));
  CHECK_THROWS_WITH((void)library.require<void()>("absent"),
                    "libm.so.6 has no function absent; install a newer version");
  CHECK_THROWS_WITH(SharedLibrary{"libabsent.so"}, doctest::Contains{"libabsent.so"});
}

} // namespace ergon::test

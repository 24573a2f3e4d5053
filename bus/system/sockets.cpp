#include <ergon/bus/system/sockets.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <memory>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace ergon {

namespace {

void switch_option(int socket, int option, int on) {
  ::setsockopt(socket, SOL_SOCKET, option, &on, sizeof on);
}

/// Returns 0 or an errno. The two sockets can share a port only during this call, so that a second
/// Ergon is still refused it.
int bind_and_listen(int socket, const addrinfo& address, int replaced) {
  const auto share = [&](int on) {
    if (replaced >= 0)
      for (const int each : {socket, replaced})
        switch_option(each, SO_REUSEPORT, on);
  };
  switch_option(socket, SO_REUSEADDR, 1);
  share(1);
  const bool listens =
      ::bind(socket, address.ai_addr, address.ai_addrlen) == 0 && ::listen(socket, SOMAXCONN) == 0;
  const int error = listens ? 0 : errno;
  share(0);
  return error;
}

} // namespace

Descriptor listen_on(std::string_view address, std::string_view option, int replaced) {
  const auto colon = address.rfind(':');
  const std::string port{address.substr(colon + 1)};
  std::string host{colon == std::string_view::npos ? "" : address.substr(0, colon)};
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  if (!parse_number<std::uint16_t>(port))
    throw UsageError{
        fmt::format("'{}' is not a port; write {}[HOST:]PORT", printable(port), option)};

  const auto failure = "cannot listen on " + printable(address);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          ::getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(), port.c_str(), &hints, &found))
    throw Error{fmt::format("{}: {}", failure, ::gai_strerror(error))};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};
  // Where a name such as localhost has both kinds of address, every client can use IPv4.
  for (auto* other = found->ai_next; other != nullptr && found->ai_family != AF_INET;
       other = other->ai_next)
    if (other->ai_family == AF_INET)
      found = other;
  Descriptor socket{::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (const int error = socket ? bind_and_listen(socket.number(), *found, replaced) : errno)
    throw Error{with_errno(failure, error)};
  return socket;
}

int port_of(const Descriptor& socket) {
  // The port is at the same place in both kinds of address.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.number(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

void set_socket_option(const Descriptor& socket, int option) {
  switch_option(socket.number(), option, 1);
}

} // namespace ergon

#pragma once

#include <ergon/sensors/energy/worker.hpp>
#include <ergon/tests/support/support.hpp>

#include <arpa/inet.h>
#include <array>
#include <sys/socket.h>
#include <sys/un.h>

namespace ergon::test {

/// A server on loopback, or on a unix socket, with one reply for every request.
class HttpServer {
public:
  static constexpr int never_answer = 0;

  explicit HttpServer(std::string body, int status = 200, const std::filesystem::path& socket = {})
      : body_{std::move(body)}, status_{status},
        listener_{::socket(socket.empty() ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
    ::setenv("no_proxy", "127.0.0.1", 1);
    if (socket.empty()) {
      sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
      bind(address);
      url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    } else {
      sockaddr_un address{AF_UNIX};
      socket.string().copy(address.sun_path, sizeof address.sun_path - 1);
      bind(address);
    }
    worker_.emplace(0, [this](const StopSignal& stop) { serve(stop); });
  }

  /// The first line of each request so far.
  [[nodiscard]] std::vector<std::string> requests() const {
    auto lines = whole_requests();
    for (auto& line : lines)
      line = line.substr(0, line.find('\r'));
    return lines;
  }

  /// Each request so far, with its headers and body.
  [[nodiscard]] std::vector<std::string> whole_requests() const {
    const std::lock_guard lock{mutex_};
    return requests_;
  }

  /// Changes the reply, and hangs up on those who wait for one.
  void answer(int status, std::string body = {}) {
    const std::lock_guard lock{mutex_};
    status_ = status;
    body_ = std::move(body);
    waiting_.clear();
  }

  std::string url;

private:
  template <class Address>
  void bind(Address& address) {
    socklen_t size = sizeof address;
    REQUIRE(::bind(listener_.number(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(::listen(listener_.number(), 8) == 0);
    ::getsockname(listener_.number(), reinterpret_cast<sockaddr*>(&address), &size);
  }

  static bool is_whole(const std::string& request) {
    constexpr std::string_view key = "Content-Length: ";
    const auto end = request.find("\r\n\r\n");
    const auto length = request.find(key);
    return end != std::string::npos &&
           (length > end ||
            request.size() >= end + 4 + std::stoul(request.substr(length + key.size(), 20)));
  }

  void serve(const StopSignal& stop) {
    if (!stop.await_input(listener_, 60))
      return;
    Descriptor client{::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)};
    std::string request;
    for (std::array<char, 4096> piece{}; !is_whole(request);) {
      const auto size =
          stop.await_input(client, 60) ? ::read(client.number(), piece.data(), piece.size()) : 0;
      if (size <= 0)
        return;
      request.append(piece.data(), static_cast<std::size_t>(size));
    }
    const std::lock_guard lock{mutex_};
    requests_.push_back(std::move(request));
    if (status_ == never_answer) {
      waiting_.push_back(std::move(client));
      return;
    }
    const auto reply =
        "HTTP/1.1 " + std::to_string(status_) +
        " X\r\nConnection: close\r\nContent-Length: " + std::to_string(body_.size()) + "\r\n\r\n" +
        body_;
    ::send(client.number(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  std::string body_;
  int status_;
  Descriptor listener_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::vector<Descriptor> waiting_;
  std::optional<Worker> worker_;
};

} // namespace ergon::test

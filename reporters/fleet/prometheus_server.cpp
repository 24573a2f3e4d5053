#include <ergon/reporters/fleet/prometheus.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/shared_library.hpp>
#include <ergon/bus/system/signals_blocked.hpp>
#include <ergon/bus/system/sockets.hpp>

#include <list>
#include <microhttpd.h>

namespace ergon {

struct Microhttpd {
  SharedLibrary library{"libmicrohttpd.so.12"};
#define ERGON_MHD(name)                                                                            \
  decltype(MHD_##name)* name = library.require<decltype(MHD_##name)>("MHD_" #name)
  ERGON_MHD(start_daemon);
  ERGON_MHD(stop_daemon);
  ERGON_MHD(get_connection_info);
  ERGON_MHD(create_response_from_buffer_with_free_callback_cls);
  ERGON_MHD(add_response_header);
  ERGON_MHD(queue_response);
  ERGON_MHD(destroy_response);
#undef ERGON_MHD
};

using Page = std::shared_ptr<const std::string>;

/// One thread serves all clients without blocking on any. Its callbacks run on that thread.
class PrometheusServer::Daemon {
public:
  Daemon(Descriptor socket, const Metrics& metrics) : metrics_{metrics} {
    constexpr unsigned idle_seconds = 150;
    const SignalsBlocked inherited;
    daemon_ = mhd_.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr,
                                on_request, this, MHD_OPTION_LISTEN_SOCKET, socket.number(),
                                MHD_OPTION_CONNECTION_LIMIT, 2 * most_clients,
                                MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
                                MHD_OPTION_NOTIFY_CONNECTION, on_connection, this, MHD_OPTION_END);
    if (daemon_ == nullptr)
      throw Error{"libmicrohttpd did not start"};
    std::ignore = socket.release();
  }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon() { mhd_.stop_daemon(daemon_); }

private:
  static constexpr unsigned most_clients = 32;

  /// A newcomer displaces the client that has gone longest without a request, so stalled ones can
  /// neither keep a scraper out nor hold more than a few pages.
  static void on_connection(void* context, MHD_Connection* connection, void** /*own*/,
                            MHD_ConnectionNotificationCode code) {
    auto& self = *static_cast<Daemon*>(context);
    self.clients_.remove(connection);
    if (code != MHD_CONNECTION_NOTIFY_STARTED)
      return;
    self.clients_.push_back(connection);
    if (self.clients_.size() <= most_clients)
      return;
    if (const auto* info =
            self.mhd_.get_connection_info(self.clients_.front(), MHD_CONNECTION_INFO_CONNECTION_FD))
      ::shutdown(info->connect_fd, SHUT_RDWR);
    self.clients_.pop_front();
  }

  static MHD_Result on_request(void* context, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               std::size_t* body_size, void** seen) {
    auto& self = *static_cast<Daemon*>(context);
    const bool reads = std::string_view{method} == "GET" || std::string_view{method} == "HEAD";
    // An answer at the first call, which brings only the headers, would close the connection.
    if (reads && (std::exchange(*seen, context) == nullptr || std::exchange(*body_size, 0) > 0))
      return MHD_YES;
    try {
      if (self.clients_.remove(connection) > 0)
        self.clients_.push_back(connection);
      if (reads && std::string_view{path} == "/metrics")
        return self.answer(connection, MHD_HTTP_OK, self.metrics_.page());
      return self.answer(connection, reads ? MHD_HTTP_NOT_FOUND : MHD_HTTP_METHOD_NOT_ALLOWED,
                         std::make_shared<const std::string>("Ergon serves GET /metrics.\n"));
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  MHD_Result answer(MHD_Connection* connection, unsigned status, const Page& page) const {
    auto held = std::make_unique<Page>(page);
    auto* response = mhd_.create_response_from_buffer_with_free_callback_cls(
        page->size(),
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads it.
        const_cast<char*>(page->data()), [](void* sent) { delete static_cast<Page*>(sent); },
        held.get());
    if (response == nullptr)
      return MHD_NO;
    std::ignore = held.release();
    mhd_.add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    mhd_.add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd_.add_response_header(response, "Allow", "GET, HEAD");
    const auto queued = mhd_.queue_response(connection, status, response);
    mhd_.destroy_response(response);
    return queued;
  }

  Microhttpd mhd_;
  const Metrics& metrics_;
  std::list<MHD_Connection*> clients_; ///< The one that has waited longest comes first.
  MHD_Daemon* daemon_ = nullptr;
};

PrometheusServer::PrometheusServer(std::string_view address, Metrics metrics)
    : PrometheusServer{address, std::move(metrics), -1} {}

PrometheusServer::PrometheusServer(std::string_view address, const PrometheusServer& replaced)
    : PrometheusServer{address, replaced.metrics_, replaced.socket_} {}

PrometheusServer::PrometheusServer(std::string_view address, Metrics metrics, int replaced_socket)
    : metrics_{std::move(metrics)} {
  auto socket = listen_on(address, "--prometheus ", replaced_socket);
  socket_ = socket.number();
  port_ = port_of(socket);
  daemon_ = std::make_unique<Daemon>(std::move(socket), metrics_);
}

PrometheusServer::~PrometheusServer() = default;

} // namespace ergon

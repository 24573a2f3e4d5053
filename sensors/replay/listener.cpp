#include <ergon/bus/system/sockets.hpp>
#include <ergon/sensors/replay/input.hpp>

#include <fmt/format.h>
#include <list>
#include <sys/socket.h>

namespace ergon::replay {

namespace {

constexpr std::size_t most_connections = 256;

class Listener : public Input {
public:
  Listener(std::string_view address, int stop, Intake& intake)
      : socket_{listen_on(address, "listen:")}, stop_{stop}, intake_{intake} {}

  Arrival next(Record& record, Diagnostics& diagnostics) override {
    while (!take_record(record, diagnostics)) {
      std::vector<pollfd> descriptors{{stop_, POLLIN}, {socket_.number(), POLLIN}};
      for (auto& feed : feeds_)
        descriptors.push_back({feed.stream().descriptor(), POLLIN});
      paused_ = !wait_for_input(descriptors, !paused_);
      if (paused_)
        return feeds_.empty() ? Arrival::hangup : Arrival::pause;
      bool busy = read_connections(std::span{descriptors}.subspan(2), diagnostics);
      if (descriptors[1].revents != 0)
        busy |= accept(diagnostics);
      // What had arrived before the stop is still read, but a busy sensor cannot put it off.
      if (descriptors[0].revents != 0 && (!busy || --reads_after_stop_ < 0))
        return Arrival::end;
    }
    return Arrival::record;
  }

  /// Short, since a live tick waits for this many to follow it unless the sensor pauses.
  [[nodiscard]] std::size_t window_ticks() const override { return 8; }

  [[nodiscard]] int port() const override { return port_of(socket_); }

private:
  bool take_record(Record& record, Diagnostics& diagnostics) {
    for (auto feed = feeds_.begin(); feed != feeds_.end();) {
      try {
        if (feed->next(record, diagnostics))
          return true;
        if (!feed->stream().ended()) {
          ++feed;
          continue;
        }
        feed->check_used();
      } catch (const Error& error) {
        drop(error.what(), diagnostics);
      }
      feed = feeds_.erase(feed);
    }
    return false;
  }

  bool read_connections(std::span<const pollfd> descriptors, Diagnostics& diagnostics) {
    bool any = false;
    auto next = feeds_.begin();
    for (const auto& descriptor : descriptors) {
      const auto feed = next++;
      if (descriptor.revents == 0)
        continue;
      any = true;
      try {
        feed->stream().read();
      } catch (const Error& error) {
        drop(error.what(), diagnostics);
        feeds_.erase(feed);
      }
    }
    return any;
  }

  bool accept(Diagnostics& diagnostics) {
    Descriptor connection{
        ::accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    if (const int cause = errno; !connection && (cause == EMFILE || cause == ENFILE))
      throw Error{with_errno("cannot accept a sensor; raise the limit with ulimit -n", cause)};
    if (!connection)
      return false;
    if (feeds_.size() == most_connections) {
      drop(fmt::format("there are {} already", most_connections), diagnostics);
      return false;
    }
    // A sensor whose host lost power never closes its connection.
    set_socket_option(connection, SO_KEEPALIVE);
    feeds_.emplace_back(std::move(connection), fmt::format("port {}", port()), intake_);
    return true;
  }

  void drop(const std::string& cause, Diagnostics& diagnostics) {
    diagnostics.count(Anomaly::input_records_skipped, 1);
    intake_.complain("closed a connection: " + cause, diagnostics);
  }

  Descriptor socket_;
  int stop_;
  Intake& intake_;
  std::list<Feed> feeds_;
  bool paused_ = true;
  int reads_after_stop_ = 256;
};

} // namespace

std::unique_ptr<Input> open_listener(std::string_view address, int stop, Intake& intake) {
  return std::make_unique<Listener>(address, stop, intake);
}

} // namespace ergon::replay

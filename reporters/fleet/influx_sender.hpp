#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/system/http.hpp>
#include <ergon/reporters/fleet/influx.hpp>

#include <condition_variable>
#include <deque>
#include <thread>

namespace ergon::fleet {

/// Keeps lines of InfluxDB's protocol until the server has taken them, so that no tick waits for
/// the network. Sending a line twice does no harm: a point replaces one of the same tags and time.
class InfluxSender {
public:
  explicit InfluxSender(InfluxSettings settings);
  InfluxSender(const InfluxSender&) = delete;
  InfluxSender& operator=(const InfluxSender&) = delete;
  ~InfluxSender();

  void set_token(const std::string& token);

  /// Queues whole lines. A full buffer drops its oldest, unless the caller `can_wait`: then it
  /// waits for room, and throws a FatalError if the server takes nothing for too long.
  void add(std::string_view lines, bool can_wait);

  void join();

  /// The last to leave sees the buffer out. Returns why points are lost, if they are.
  [[nodiscard]] std::optional<std::string> leave(bool wait);

  /// Passes on what has happened since the last call.
  void tell(Diagnostics& diagnostics);

private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  void run();
  void send_batch(Lock& lock);
  void take_batch();
  void drop_oldest();
  void note_refusal(const HttpReply& reply, std::size_t sent);
  void note_failure(std::string cause);
  void note(std::string notice);
  [[nodiscard]] bool hurry_until(Lock& lock, const std::function<bool()>& done);
  [[nodiscard]] std::string give_up();

  InfluxSettings settings_;
  HttpClient client_;
  Descriptor cancel_;

  std::mutex mutex_;
  std::condition_variable changed_;
  HttpRequest request_;
  std::deque<char> queue_;
  std::string batch_; ///< Older than the queue. It stays until the server has answered for it.
  std::size_t batch_bytes_ = 1 << 20; ///< The most that one request holds, unless a line is longer.
  Clock::time_point next_send_;
  std::chrono::milliseconds pause_{}; ///< Zero unless the latest write failed.
  std::string cause_;
  std::uint64_t batches_done_ = 0;
  int hurrying_ = 0;
  int users_ = 0;
  bool stopping_ = false;
  std::uint64_t dropped_ = 0;
  std::uint64_t retried_ = 0;
  std::vector<std::string> notices_;
  std::thread thread_;
};

} // namespace ergon::fleet

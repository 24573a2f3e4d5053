#include <ergon/reporters/fleet/influx_sender.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/signals_blocked.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/fleet/influx_request.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <sys/eventfd.h>

namespace ergon::fleet {

namespace {

constexpr long bad_request = 400;
constexpr long too_large = 413;
constexpr long unprocessable = 422;

template <class Text>
std::uint64_t lines_in(const Text& text) {
  return static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
}

std::string describe_reply(const HttpReply& reply) {
  constexpr std::size_t longest = 200;
  return fmt::format("status {} {}", reply.status, printable(trim(reply.body).substr(0, longest)));
}

/// A server that stored some of a batch ends its complaint with "dropped=N". It counts only points
/// that it could parse, so the whole batch is the safe figure otherwise.
std::uint64_t points_refused(std::string_view reply, std::uint64_t sent) {
  constexpr std::string_view key = " dropped=";
  const auto at = reply.rfind(key);
  if (at == std::string_view::npos)
    return sent;
  reply.remove_prefix(at + key.size());
  const auto count =
      parse_number<std::uint64_t>(reply.substr(0, reply.find_first_not_of("0123456789")));
  return count.value_or(0) == 0 ? sent : std::min(*count, sent);
}

InfluxSettings with_write_url(InfluxSettings settings) {
  settings.url = influx_write_url(settings.url);
  return settings;
}

} // namespace

InfluxSender::InfluxSender(InfluxSettings settings)
    : settings_{with_write_url(std::move(settings))}, cancel_{::eventfd(0, EFD_CLOEXEC)} {
  set_token(settings_.token);
  const SignalsBlocked inherited;
  thread_ = std::thread{[this] { run(); }};
}

InfluxSender::~InfluxSender() {
  {
    const Lock lock{mutex_};
    stopping_ = true;
  }
  ::eventfd_write(cancel_.number(), 1);
  changed_.notify_all();
  thread_.join();
}

void InfluxSender::set_token(const std::string& token) {
  auto request = influx_request(settings_.url, token);
  request.cancel_descriptor = cancel_.number();
  const Lock lock{mutex_};
  request_ = std::move(request);
}

void InfluxSender::add(std::string_view lines, bool can_wait) {
  Lock lock{mutex_};
  const auto fits = [&] {
    return queue_.empty() || queue_.size() + lines.size() <= settings_.buffer_bytes;
  };
  if (can_wait && !hurry_until(lock, fits))
    throw FatalError{give_up()};
  const bool was_empty = queue_.empty();
  while (!fits())
    drop_oldest();
  queue_.insert(queue_.end(), lines.begin(), lines.end());
  if (was_empty || queue_.size() >= batch_bytes_)
    changed_.notify_all();
}

void InfluxSender::drop_oldest() {
  queue_.erase(queue_.begin(), std::ranges::find(queue_, '\n') + 1);
  if (dropped_++ == 0)
    note("the buffer for InfluxDB is full, so its oldest points are being dropped");
}

void InfluxSender::join() {
  const Lock lock{mutex_};
  ++users_;
}

std::optional<std::string> InfluxSender::leave(bool wait) {
  Lock lock{mutex_};
  if (--users_ > 0 || !wait ||
      hurry_until(lock, [this] { return queue_.empty() && batch_.empty(); }))
    return std::nullopt;
  return give_up();
}

bool InfluxSender::hurry_until(Lock& lock, const std::function<bool()>& done) {
  if (done())
    return true;
  ++hurrying_;
  next_send_ = {};
  changed_.notify_all();
  for (bool moving = true; moving && !done();)
    moving = changed_.wait_for(lock, settings_.patience, [&, before = batches_done_] {
      return batches_done_ != before || done();
    });
  --hurrying_;
  return done();
}

std::string InfluxSender::give_up() {
  const auto lost = lines_in(queue_) + lines_in(batch_);
  dropped_ += lost;
  queue_.clear();
  batch_.clear();
  return fmt::format("{} points did not reach InfluxDB at {}: {}", lost, settings_.url,
                     cause_.empty() ? "it does not answer" : cause_);
}

void InfluxSender::tell(Diagnostics& diagnostics) {
  Lock lock{mutex_};
  diagnostics.count(Anomaly::points_dropped, std::exchange(dropped_, 0));
  diagnostics.count(Anomaly::writes_retried, std::exchange(retried_, 0));
  const auto notices = std::exchange(notices_, {});
  lock.unlock();
  for (const auto& notice : notices)
    diagnostics.notice(notice);
}

void InfluxSender::run() {
  ::pthread_setname_np(::pthread_self(), "ergon-influx");
  Lock lock{mutex_};
  while (!stopping_) {
    const bool pressing = pause_.count() == 0 && (hurrying_ > 0 || queue_.size() >= batch_bytes_);
    if (queue_.empty() && batch_.empty())
      changed_.wait(lock);
    else if (!pressing && Clock::now() < next_send_)
      changed_.wait_until(lock, Clock::time_point{next_send_});
    else
      send_batch(lock);
  }
}

void InfluxSender::take_batch() {
  if (batch_.size() >= batch_bytes_ || queue_.empty())
    return;
  const auto room = std::min(batch_bytes_ - batch_.size(), queue_.size());
  const auto end =
      std::find(queue_.begin() + static_cast<std::ptrdiff_t>(room - 1), queue_.end(), '\n') + 1;
  batch_.append(queue_.begin(), end);
  queue_.erase(queue_.begin(), end);
}

void InfluxSender::send_batch(Lock& lock) {
  take_batch();
  const auto sent = batch_.find('\n', std::min(batch_bytes_, batch_.size()) - 1) + 1;
  auto request = request_;
  request.body = batch_.substr(0, sent);
  const auto started = Clock::now();
  HttpReply reply;
  lock.unlock();
  try {
    reply = client_.send(request);
  } catch (const std::exception& error) {
    reply.body = error.what();
  }
  lock.lock();
  // Whoever was waiting may have given the batch up meanwhile.
  if (batch_.empty())
    return;
  if (reply.status == too_large && lines_in(*request.body) > 1) {
    batch_bytes_ = std::max<std::size_t>(std::min(sent, batch_bytes_) / 2, 1);
    return;
  }
  if (reply.status == bad_request || reply.status == unprocessable || reply.status == too_large)
    note_refusal(reply, lines_in(*request.body));
  else if (!reply.succeeded())
    return note_failure(reply.status == 0 ? reply.body : describe_reply(reply));
  if (!std::exchange(cause_, {}).empty())
    note("InfluxDB takes points again");
  batch_.erase(0, sent);
  pause_ = {};
  next_send_ = batch_.empty() ? started + settings_.pace : started;
  ++batches_done_;
  changed_.notify_all();
}

void InfluxSender::note_refusal(const HttpReply& reply, std::size_t sent) {
  dropped_ += points_refused(reply.body, sent);
  note("InfluxDB refused points: " + describe_reply(reply));
}

void InfluxSender::note_failure(std::string cause) {
  ++retried_;
  if (cause != cause_)
    note(fmt::format("cannot write to InfluxDB at {}: {}; the points are kept and tried again",
                     settings_.url, cause));
  cause_ = std::move(cause);
  pause_ = std::clamp(2 * pause_, settings_.pace, 8 * settings_.pace);
  next_send_ = Clock::now() + (hurrying_ > 0 ? settings_.pace / 4 : pause_);
}

void InfluxSender::note(std::string notice) {
  constexpr std::size_t most_waiting = 16;
  if (notices_.size() < most_waiting)
    notices_.push_back(std::move(notice));
}

} // namespace ergon::fleet

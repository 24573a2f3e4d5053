#include <ergon/reporters/fleet/influx.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/health.hpp>
#include <ergon/reporters/fleet/influx_sender.hpp>
#include <ergon/reporters/fleet/line_protocol.hpp>

#include <sys/utsname.h>

namespace ergon {

namespace {

class InfluxReporter : public Reporter, public HealthWatcher {
public:
  InfluxReporter(std::shared_ptr<fleet::InfluxSender> sender, std::string host, std::string monitor)
      : sender_{std::move(sender)}, host_{std::move(host)}, monitor_{std::move(monitor)} {
    sender_->join();
  }
  InfluxReporter(const InfluxReporter&) = delete;
  InfluxReporter& operator=(const InfluxReporter&) = delete;

  ~InfluxReporter() override {
    if (!finished_)
      std::ignore = sender_->leave(false);
    pass_on_news();
  }

  void start(const About& about) override { lines_.emplace(about, host_, monitor_); }

  void report(const Frame& frame) override {
    pass_on_news();
    text_.clear();
    lines_->add_frame(text_, frame);
    lines_->add_health(text_, take_anomalies(), frame.tick.time_ns);
    sender_->add(text_.view(), !frame.tick.mergeable);
  }

  void finish(const Summary& /*summary*/) override {
    finished_ = true;
    const auto loss = sender_->leave(true);
    pass_on_news();
    if (loss)
      throw FatalError{*loss};
  }

private:
  void pass_on_news() {
    if (diagnostics() != nullptr)
      sender_->tell(*diagnostics());
  }

  std::shared_ptr<fleet::InfluxSender> sender_;
  std::string host_;
  std::string monitor_;
  std::optional<fleet::LineProtocol> lines_;
  TextBuffer text_;
  bool finished_ = false;
};

std::string own_host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

} // namespace

InfluxWriter::InfluxWriter(InfluxSettings settings)
    : host_{settings.host.empty() ? own_host_name() : settings.host},
      sender_{std::make_shared<fleet::InfluxSender>(std::move(settings))} {}

Recipe<Reporter> InfluxWriter::reporter(const std::string& monitor) const {
  return {"the InfluxDB writer", [sender = sender_, host = host_, monitor] {
            return std::make_unique<InfluxReporter>(sender, host, monitor);
          }};
}

void InfluxWriter::set_token(const std::string& token) const {
  sender_->set_token(token);
}

} // namespace ergon

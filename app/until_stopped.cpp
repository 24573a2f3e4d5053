#include <ergon/app/until_stopped.hpp>

#include <sys/eventfd.h>

namespace ergon::app {

void monitor_until_stopped(Meter& meter, MonitorSettings settings, Signals& signals) {
  const Descriptor ended{::eventfd(0, EFD_CLOEXEC)};
  settings.on_end = [&ended] { ::eventfd_write(ended.number(), 1); };
  auto monitor = meter.monitor(std::move(settings));
  signals.wait(ended.number());
  signals.wind_up([&] { monitor.stop(); });
  if (const auto failure = monitor.failure())
    std::rethrow_exception(failure);
}

} // namespace ergon::app

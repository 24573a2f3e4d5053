#include <ergon/actors/stages/journal.hpp>

#include <ergon/bus/delivery/mailbox.hpp>

#include <algorithm>

namespace ergon {

Journal::Journal(std::function<void(const std::string&)> on_notice,
                 std::function<void()> on_failure)
    : on_notice_{std::move(on_notice)}, on_failure_{std::move(on_failure)} {}

void Journal::count(Anomaly anomaly, std::uint64_t times) {
  counts_.at(static_cast<std::size_t>(anomaly)) += times;
}

void Journal::notice(const std::string& text) {
  constexpr std::size_t most_remembered = 4096;
  const MayBlock in_users_code;
  const std::lock_guard lock{mutex_};
  if (said_.size() >= most_remembered)
    said_.clear();
  if (!said_.insert(text).second || !on_notice_)
    return;
  try {
    on_notice_(text);
  } catch (...) {
    count(Anomaly::messages_dropped, 1);
  }
}

void Journal::fail(std::exception_ptr failure) {
  {
    const std::lock_guard lock{mutex_};
    if (failure_)
      return;
    failure_ = std::move(failure);
  }
  on_failure_();
}

AnomalyCounts Journal::counts() const {
  AnomalyCounts counts{};
  std::ranges::copy(counts_, counts.begin());
  return counts;
}

std::exception_ptr Journal::failure() const {
  const std::lock_guard lock{mutex_};
  return failure_;
}

} // namespace ergon

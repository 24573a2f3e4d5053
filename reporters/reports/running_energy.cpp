#include <ergon/reporters/reports/running_energy.hpp>

#include <ergon/reporters/reports/state_tally.hpp>

namespace ergon {

void RunningEnergy::ran(std::size_t thread, std::int64_t ns, std::int64_t wanted_ns) {
  if (ns <= 0)
    return;
  if (thread >= runners_.size())
    runners_.resize(thread + 1);
  auto& runner = runners_[thread];
  if (runner.ns == 0)
    ran_.push_back(thread);
  add_ns(runner.ns, ns);
  runner.wanted_ns += wanted_ns;
}

void RunningEnergy::open_shares(std::size_t thread) {
  auto rows = names_.thread(thread).targets;
  if (rows.empty() && whole_machine_)
    rows.push_back(Frame{}.rows()[other_row]);
  for (const auto& row : rows) {
    const auto entry = positions_.try_emplace({to_string(row.kind), row.name}, positions_.size());
    runners_[thread].shares.push_back({entry.first->second});
  }
  accounts_.resize(positions_.size());
}

void RunningEnergy::read_joules(const Frame& frame) {
  const auto joules = frame.find(Section::field, columns::joules);
  for (std::size_t row = other_row; row < joules.size(); ++row) {
    const auto found = positions_.find({to_string(frame.rows()[row].kind), frame.rows()[row].name});
    if (found != positions_.end())
      accounts_[found->second].joules = joules[row];
    if (joules[row].known())
      marks_seen_ |= joules[row].marks;
  }
}

void RunningEnergy::settle(const Frame& frame) {
  for (const auto thread : ran_) {
    if (runners_[thread].shares.empty())
      open_shares(thread);
    for (const auto& share : runners_[thread].shares)
      accounts_[share.row] = {};
  }
  read_joules(frame);
  for (const auto thread : ran_)
    for (const auto& share : runners_[thread].shares)
      add_ns(accounts_[share.row].ns, runners_[thread].ns);
  for (const auto thread : std::exchange(ran_, {})) {
    auto& runner = runners_[thread];
    for (auto& share : runner.shares) {
      const auto& [ns, joules] = accounts_[share.row];
      share.marks |= joules.known() ? joules.marks : Mark::partial;
      share.priced = share.priced || joules.known();
      if (joules.known())
        share.joules +=
            joules.value * static_cast<double>(runner.wanted_ns) / static_cast<double>(ns);
    }
    runner.ns = runner.wanted_ns = 0;
  }
}

Figure RunningEnergy::share_of(std::size_t thread, std::size_t target) const {
  if (thread >= runners_.size() || target >= runners_[thread].shares.size())
    return marks_seen_ == Mark::none ? Figure{} : Figure{0, marks_seen_};
  const auto& share = runners_[thread].shares[target];
  return share.priced ? Figure{share.joules, share.marks} : Figure{};
}

} // namespace ergon

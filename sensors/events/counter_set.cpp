#include <ergon/sensors/events/counter_set.hpp>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace ergon {

CounterSet::CounterSet(const CounterPlan& plan, CounterSource& source, const Placement& placement)
    : plan_{plan}, source_{source} {
  // A task that forks while its group is half open leaves the group unreadable, so try again.
  for (int attempt = 0; attempt < 4; ++attempt) {
    error_ = open_all(placement);
    if (error_ == 0 && take_baseline())
      return;
    for (auto& unit : units_)
      close_unit(unit);
    units_.clear();
    if (error_ != 0 && error_ != EAGAIN)
      return;
  }
  error_ = EAGAIN;
}

CounterSet::~CounterSet() {
  for (auto& unit : units_)
    close_unit(unit);
}

int CounterSet::open_all(const Placement& placement) {
  const bool every_task = placement.tasks == std::vector{-1};
  for (const int task : every_task ? std::vector<int>{} : placement.tasks)
    units_.push_back({task});
  for (const auto& cpu : placement.cpus.empty() ? std::vector<Cpu>{{-1, -1}} : placement.cpus) {
    if (every_task)
      units_.push_back({-1});
    for (const auto& counter : plan_.counters()) {
      if (cpu.id >= 0 && !counter.encoding.covers(cpu.id))
        continue;
      for (auto& unit : std::span{units_}.last(every_task ? 1 : units_.size()))
        if (const int error = open_one(counter, cpu, placement.inheritance, unit); error != 0)
          return error;
    }
  }
  return 0;
}

int CounterSet::open_one(const CounterPlan::Counter& counter, const Cpu& cpu,
                         Inheritance inheritance, Unit& unit) {
  auto attributes = counter.encoding.attributes;
  attributes.inherit = inheritance != Inheritance::none;
  attributes.inherit_thread = inheritance == Inheritance::threads;
  auto group = std::ranges::find_if(unit.groups, [&](const Group& open) {
    return open.index == counter.group && open.cpu == cpu.id;
  });
  const int leader = group == unit.groups.end() ? -1 : group->members[0].handle;
  const int handle = source_.open(attributes, unit.task, cpu.id, leader);
  if (handle == -ESRCH || (handle == -ENODEV && cpu.id >= 0))
    return 0;
  // The kernel may swap the counters of a task and its new child, and then refuses new members.
  if (handle < 0)
    return handle == -EINVAL && leader >= 0 ? EAGAIN : -handle;
  if (leader < 0)
    group = unit.groups.insert(
        group, {counter.group, cpu.id, cpu.core, attributes.type == PERF_TYPE_SOFTWARE});
  group->members.push_back({handle, counter.event});
  return 0;
}

bool CounterSet::take_baseline() {
  std::array<CounterReading, largest_group> readings;
  for (auto& unit : units_) {
    for (auto& [index, cpu, core, software, members] : unit.groups) {
      if (!source_.read(members[0].handle, std::span{readings}.first(members.size())))
        return false;
      for (std::size_t i = 0; i < members.size(); ++i)
        members[i].seen = readings[i];
    }
  }
  return true;
}

void CounterSet::close_unit(Unit& unit) {
  for (const auto& group : unit.groups)
    for (const auto& member : group.members)
      source_.close(member.handle);
}

void CounterSet::close(int task) {
  const auto unit = std::ranges::find(units_, task, &Unit::task);
  close_unit(*unit);
  units_.erase(unit);
}

std::size_t CounterSet::descriptors() const {
  std::size_t count = 0;
  for (const auto& unit : units_)
    for (const auto& group : unit.groups)
      count += group.members.size();
  return count;
}

std::vector<int> CounterSet::tasks() const {
  std::vector<int> tasks;
  std::ranges::transform(units_, std::back_inserter(tasks), &Unit::task);
  return tasks;
}

double CounterSet::read(const Receiver& receive, const TimeReceiver& receive_time) {
  double ran_ns = 0;
  stalled_ = behind_ = false;
  for (auto& unit : units_) {
    const double unit_ns = read_unit(unit, receive, receive_time);
    stalled_ = stalled_ || (unit.task == -1 && !unit.groups.empty() && unit_ns == 0);
    ran_ns += unit_ns;
  }
  return ran_ns;
}

// A task's counter for one CPU or one kind of core is enabled whenever the task runs anywhere.
// Only what is left of that time after adding up all their running times is multiplexing.
double CounterSet::read_unit(Unit& unit, const Receiver& receive,
                             const TimeReceiver& receive_time) {
  struct Times {
    double enabled_ns = 0;
    double running_ns = 0;
  };
  thread_local std::vector<Share> shares;
  thread_local std::vector<Times> times;
  shares.clear();
  times.assign(plan_.events(), {});
  const auto since = [](std::uint64_t now, std::uint64_t then) {
    return now > then ? static_cast<double>(now - then) : 0;
  };
  double ran_ns = 0;
  std::array<CounterReading, largest_group> readings;
  for (auto& [index, cpu, core, software, members] : unit.groups) {
    // A read fails while a child is being born or dying. The next one makes up for it.
    if (!source_.read(members[0].handle, std::span{readings}.first(members.size()))) {
      behind_ = true;
      continue;
    }
    if (software && receive_time)
      receive_time(core, since(readings[0].running_ns, members[0].seen.running_ns));
    for (std::size_t i = 0; i < members.size(); ++i) {
      const auto before = std::exchange(members[i].seen, readings[i]);
      const double enabled_ns = since(readings[i].enabled_ns, before.enabled_ns);
      const double running_ns = since(readings[i].running_ns, before.running_ns);
      auto& total = times[members[i].event];
      total = {std::max(total.enabled_ns, software ? 0 : enabled_ns),
               total.running_ns + running_ns};
      shares.push_back({members[i].event, core, since(readings[i].value, before.value)});
      ran_ns = std::max(ran_ns, enabled_ns);
    }
  }
  for (const auto& [event, core, count] : shares) {
    auto [enabled_ns, running_ns] = times[event];
    // Groups are read one after another, so a running task's times differ by some microseconds.
    constexpr double skew_per_read_ns = 20'000;
    const auto skew_ns = skew_per_read_ns * static_cast<double>(unit.groups.size() - 1);
    if (enabled_ns - running_ns < std::min(skew_ns, enabled_ns / 100))
      enabled_ns = running_ns;
    if (const auto scaled = scale_count(count, enabled_ns, running_ns); scaled.value != 0)
      receive(event, core, {scaled.value, scaled.marks | plan_.marks(event)});
  }
  return ran_ns;
}

} // namespace ergon

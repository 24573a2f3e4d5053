#pragma once

#include <ergon/sensors/events/counter_source.hpp>

#include <algorithm>
#include <cerrno>

namespace ergon::test {

/// Counters whose readings a test sets. A handle is the counter's number, in order of opening.
class ScriptedCounters : public CounterSource {
public:
  struct Counter {
    perf_event_attr attributes;
    int task;
    int cpu;
    int leader;
    CounterReading reading;
    bool open = true;
  };

  std::vector<Counter> counters;
  CounterReading baseline;
  bool kernel_mode_permitted = true;
  int offline_cpu = -2;

  int probe(const perf_event_attr& attributes) override {
    return kernel_mode_permitted || attributes.exclude_kernel != 0 ? 0 : EACCES;
  }

  int open(const perf_event_attr& attributes, int task, int cpu, int leader) override {
    if (cpu == offline_cpu)
      return -ENODEV;
    const auto handle = static_cast<int>(counters.size());
    counters.push_back({attributes, task, cpu, leader < 0 ? handle : leader, baseline});
    return handle;
  }

  bool read(int leader, std::span<CounterReading> readings) override {
    auto next = readings.begin();
    for (const auto& counter : counters)
      if (counter.leader == leader)
        *next++ = counter.reading;
    return true;
  }

  void close(int handle) override { counters.at(static_cast<std::size_t>(handle)).open = false; }

  [[nodiscard]] auto open_count() const { return std::ranges::count_if(counters, &Counter::open); }
};

/// An event that takes one of the CPU's counters.
inline Event hardware_event(std::string name, std::uint64_t config) {
  return {std::move(name), {{{.type = PERF_TYPE_RAW, .config = config}}}, {}, true};
}

} // namespace ergon::test

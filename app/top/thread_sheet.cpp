#include <ergon/app/top/thread_sheet.hpp>

#include <ergon/reporters/top/board_sheet.hpp>

#include <fmt/format.h>
#include <map>

namespace ergon::app {

namespace {

std::pair<std::string_view, top::Style> state_in_words(ThreadState state) {
  switch (state) {
  case ThreadState::runnable: return {"running", top::Style::good};
  case ThreadState::sleeping: return {"sleeping", top::Style::faint};
  case ThreadState::blocked: return {"blocked", top::Style::alarm};
  case ThreadState::idle: return {"idle", top::Style::faint};
  case ThreadState::parked: return {"parked", top::Style::faint};
  case ThreadState::stopped: return {"stopped", top::Style::warning};
  case ThreadState::traced: return {"traced", top::Style::warning};
  default: return {group_of(state) == StateGroup::ended ? "ended" : "unknown", top::Style::warning};
  }
}

} // namespace

top::Sheet thread_sheet(const std::vector<SeenThread>& threads, Figure watts_per_cpu) {
  const auto id = [&threads](int SeenThread::* member) {
    return [&threads, member](std::size_t row) { return std::to_string(threads[row].*member); };
  };
  const auto text = [&threads](std::string SeenThread::* member) {
    return [&threads, member](std::size_t row) { return threads[row].*member; };
  };
  const auto scaled = [&threads](Figure SeenThread::* member, double factor) {
    return [&threads, member, factor](std::size_t row) {
      const double value = (threads[row].*member).value;
      return Figure{value == 0 ? 0 : value * factor};
    };
  };
  const auto state = [&threads](std::size_t row) { return state_in_words(threads[row].state); };
  return {
      {{.title = top::titles::name, .width = 15, .most_width = 24, .text = text(&SeenThread::name)},
       {.title = "TID", .width = 7, .rank = 1, .text = id(&SeenThread::tid)},
       {.title = "PID", .width = 7, .rank = 4, .text = id(&SeenThread::pid)},
       {.title = "STATE",
        .width = 8,
        .text = [state](std::size_t row) { return std::string{state(row).first}; },
        .style = [state](std::size_t row) { return state(row).second; }},
       {.title = top::titles::watts,
        .width = 7,
        .rank = 2,
        .figure = scaled(&SeenThread::running, watts_per_cpu.value),
        .decimals = 3},
       {.title = top::titles::cpu,
        .width = 5,
        .figure = scaled(&SeenThread::running, 100),
        .decimals = 1},
       {.title = "QUEUED%", .rank = 2, .figure = scaled(&SeenThread::queued, 100), .decimals = 1},
       {.title = "CPU SECONDS",
        .rank = 5,
        .figure = scaled(&SeenThread::cpu_seconds, 1),
        .decimals = 2},
       {.title = "ON CPU", .rank = 6, .text = id(&SeenThread::cpu)},
       {.title = "WAITS IN",
        .width = 16,
        .most_width = 40,
        .rank = 3,
        .text = text(&SeenThread::wait_function)}},
      threads.size(),
      id(&SeenThread::tid),
      [&threads](std::size_t row) { return threads[row].cpu_seconds.value; }};
}

std::string thread_census(const std::vector<SeenThread>& threads) {
  std::map<ThreadState, std::size_t> counts;
  for (const auto& thread : threads)
    ++counts[thread.state];
  auto text = fmt::format("{} thread{}", threads.size(), threads.size() == 1 ? "" : "s");
  for (const auto& [state, count] : counts)
    text += fmt::format("{} {} {}", state == counts.begin()->first ? ':' : ',', count,
                        state_in_words(state).first);
  return text;
}

} // namespace ergon::app

#include <ergon/sensors/call_traces/json_threads.hpp>

#include <ergon/sensors/traces/scanning.hpp>

namespace ergon::traces {

int JsonThreads::made_id_of(std::string_view text) {
  return made_ids_.get(text, [&] {
    made_texts_.emplace_back(text);
    limits::threads.check(made_texts_.size());
    return first_made_id + static_cast<int>(made_texts_.size() - 1);
  });
}

[[gnu::always_inline]] inline int JsonThreads::id_of(std::string_view text) {
  auto rest = text;
  if (const int number = eat_number(rest); number != no_number && (rest.empty() || rest == ".0"))
    return number;
  return text.empty() ? 0 : made_id_of(text);
}

std::uint32_t JsonThreads::track_of(std::string_view pid_text, std::string_view tid_text) {
  const int pid = id_of(pid_text);
  const int tid = tid_text.empty() ? pid : id_of(tid_text);
  auto& recent =
      recent_[(static_cast<unsigned>(pid) * 31 + static_cast<unsigned>(tid)) % recent_.size()];
  if (recent.pid != pid || recent.tid != tid)
    recent = {pid, tid, log_.track_of(pid, tid)};
  return recent.track;
}

void JsonThreads::name_thread(std::string_view pid, std::string_view tid, std::string_view name) {
  const auto track = track_of(pid, tid);
  log_.threads()[track].name = name;
}

void JsonThreads::name_process(std::string_view pid, std::string_view name) {
  processes_[id_of(pid)] = name;
  limits::threads.check(processes_.size());
}

void JsonThreads::finish() {
  for (auto& thread : log_.threads()) {
    if (thread.name.empty() && thread.tid >= first_made_id)
      thread.name = made_texts_[static_cast<std::size_t>(thread.tid - first_made_id)];
    if (const auto process = processes_.find(thread.pid);
        thread.name.empty() && process != processes_.end())
      thread.name = process->second;
  }
}

} // namespace ergon::traces

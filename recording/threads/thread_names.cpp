#include <ergon/recording/threads/thread_names.hpp>

#include <ergon/bus/calls.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

/// Keeps the threads in the file rather than in memory, since a long recording has millions.
class ThreadsTable {
public:
  explicit ThreadsTable(const Database& database) : database_{database} {}

  void describe(const ThreadInfo& thread, std::int64_t now_ns) {
    const auto pid = thread.pid == 0 ? std::nullopt : std::optional{thread.pid};
    const auto name = thread.name.empty() ? std::nullopt : std::optional{thread.name};
    const auto latest = find(thread.tid);
    const bool is_new = !latest || (latest->ended && latest->name != thread.name);
    const auto utid =
        is_new ? add(thread.tid, latest ? std::optional{now_ns} : std::nullopt) : latest->utid;
    rename_.with(pid, name, utid).next();
    set_targets(utid, thread);
  }

  void describe_in_process(const ThreadInfo& thread) {
    const bool listed = find_in_process_.with(thread.tid, thread.pid).next();
    const auto utid = listed ? find_in_process_.integer(0) : add(thread.tid, std::nullopt);
    const std::string name{listed && thread.name.empty() ? find_in_process_.text(1) : thread.name};
    rename_
        .with(thread.pid == 0 ? std::nullopt : std::optional{thread.pid},
              name.empty() ? std::nullopt : std::optional{name}, utid)
        .next();
    set_targets(utid, thread);
  }

  void start(int tid, std::int64_t now_ns) {
    const auto latest = find(tid);
    if (!latest || !latest->ended)
      return;
    // Sources describe a tid only when that says something new.
    const auto utid = add(tid, now_ns);
    copy_names_.with(latest->utid, utid).next();
    copy_targets_.with(utid, latest->utid).next();
  }

  void end(int tid, std::int64_t now_ns) {
    if (const auto latest = find(tid))
      end_.with(now_ns, latest->utid).next();
  }

private:
  struct Latest {
    std::int64_t utid;
    bool ended;
    std::string name;
  };

  void set_targets(std::int64_t utid, const ThreadInfo& thread) {
    if (!thread.rows)
      return;
    forget_targets_.with(utid).next();
    for (const auto& row : *thread.rows)
      add_target_.with(utid, to_string(row.kind), row.name).next();
  }

  std::optional<Latest> find(int tid) {
    if (!find_.with(tid).next())
      return std::nullopt;
    return Latest{find_.integer(0), !find_.is_null(1), std::string{find_.text(2)}};
  }

  std::int64_t add(int tid, std::optional<std::int64_t> reused_ns) {
    add_.with(tid, reused_ns).next();
    return find(tid)->utid;
  }

  const Database& database_;
  Statement find_{database_,
                  "SELECT utid, end_ns, name FROM threads WHERE tid = ? ORDER BY utid DESC"};
  Statement find_in_process_{database_, "SELECT utid, name FROM threads WHERE tid = ?1 AND "
                                        "coalesce(pid, ?2) = ?2 ORDER BY utid DESC"};
  Statement add_{database_, "INSERT INTO threads (tid, reused_ns) VALUES (?, ?)"};
  Statement rename_{database_, "UPDATE threads SET pid = ?, name = ? WHERE utid = ?"};
  Statement end_{database_, "UPDATE threads SET end_ns = ? WHERE utid = ?"};
  Statement copy_names_{database_, "UPDATE threads SET (pid, name) = (SELECT pid, name FROM "
                                   "threads WHERE utid = ?) WHERE utid = ?"};
  Statement forget_targets_{database_, "DELETE FROM thread_targets WHERE utid = ?"};
  Statement add_target_{database_, "REPLACE INTO thread_targets VALUES (?, ?, ?)"};
  Statement copy_targets_{database_, "INSERT INTO thread_targets SELECT ?, kind, target FROM "
                                     "thread_targets WHERE utid = ?"};
};

} // namespace

void write_threads(Database& database, const SchedBatch& batch) {
  std::optional<ThreadsTable> made;
  const auto table = [&]() -> ThreadsTable& { return made ? *made : made.emplace(database); };
  for (const auto& thread : batch.threads)
    table().describe(thread, batch.begin_ns);
  for (const auto& event : batch.events) {
    if (event.type == SchedEvent::Type::created)
      table().start(event.tid, event.ts);
    else if (event.type == SchedEvent::Type::ended || group_of(event.state) == StateGroup::ended)
      table().end(event.tid, event.ts);
  }
}

void write_threads(const Database& database, const CallBatch& batch) {
  if (batch.threads.empty())
    return;
  ThreadsTable table{database};
  for (const auto& thread : batch.threads)
    table.describe_in_process(thread);
}

ThreadNames::ThreadNames(const Reader& reader) {
  Statement threads{reader.database(),
                    "SELECT utid, tid, pid, name, reused_ns FROM threads ORDER BY utid"};
  Statement targets{reader.database(), "SELECT kind, target FROM thread_targets WHERE utid = ?"};
  while (threads.next()) {
    RecordedThread thread{threads.integer(0), static_cast<int>(threads.integer(1)),
                          static_cast<int>(threads.integer(2)), std::string{threads.text(3)},
                          threads.is_null(4) ? -latest_ns : threads.integer(4)};
    for (targets.with(thread.utid); targets.next();)
      thread.targets.push_back(
          {parse_kind(targets.text(0)).value_or(Kind::app), std::string{targets.text(1)}});
    positions_[thread.tid].push_back(threads_.size());
    threads_.push_back(std::move(thread));
  }
  for (Statement functions{reader.database(), "SELECT id, name FROM wait_functions"};
       functions.next();)
    functions_.emplace(functions.integer(0), functions.text(1));
}

std::size_t ThreadNames::search(int tid, std::int64_t ns) {
  auto& positions = positions_[tid];
  if (positions.empty()) {
    positions.push_back(threads_.size());
    threads_.push_back({.tid = tid});
  }
  return *std::prev(
      std::partition_point(positions.begin() + 1, positions.end(), [&](std::size_t position) {
        return threads_[position].first_ns <= ns;
      }));
}

std::string_view ThreadNames::function(FunctionId id) const {
  const auto found = functions_.find(id);
  return found == functions_.end() ? std::string_view{} : found->second;
}

} // namespace ergon::recording

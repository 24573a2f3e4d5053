#pragma once

#include <ergon/sensors/call_traces/call_log.hpp>

#include <map>

namespace ergon::traces {

/// The threads of a trace-event file, whose ids may be any number or text.
class JsonThreads {
public:
  /// Ids that are not whole numbers below this one get numbers from here on.
  static constexpr int first_made_id = 1'000'000'000;

  explicit JsonThreads(CallLog& log) : log_{log} {}

  /// An event without a tid is of its process's main thread.
  [[nodiscard]] std::uint32_t track_of(std::string_view pid, std::string_view tid);

  void name_thread(std::string_view pid, std::string_view tid, std::string_view name);
  void name_process(std::string_view pid, std::string_view name);

  /// Gives the threads without a name that of their process, or their id's text.
  void finish();

private:
  struct Recent {
    int pid = -1;
    int tid = -1;
    std::uint32_t track = 0;
  };

  int id_of(std::string_view text);
  int made_id_of(std::string_view text);

  CallLog& log_;
  std::array<Recent, 256> recent_;
  TextTable<int> made_ids_;
  std::vector<std::string> made_texts_;
  std::map<int, std::string> processes_;
};

} // namespace ergon::traces

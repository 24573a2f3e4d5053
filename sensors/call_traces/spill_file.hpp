#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/call_traces/call_record.hpp>

#include <span>
#include <vector>

namespace ergon::traces {

/// Blocks of records in a temporary file without a name. Failures throw an Error.
class SpillFile {
public:
  /// Adds records as further blocks. Sorted ones pack to about a third.
  void write(std::span<const CallRecord> records);

  void read(std::size_t block, std::vector<CallRecord>& records);

  [[nodiscard]] std::size_t blocks() const { return ends_.size() - 1; }

private:
  Descriptor file_;
  std::vector<off_t> ends_{0};
  std::vector<char> bytes_;
};

} // namespace ergon::traces

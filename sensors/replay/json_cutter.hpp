#pragma once

#include <ergon/sensors/replay/byte_stream.hpp>

#include <optional>

namespace ergon::replay {

/// Finds where each object ends in JSON lines, in objects that follow each other in any layout, in
/// an array of them, or in such an array under the key "reports". So no form needs the whole file
/// in memory, and a broken object costs only itself.
class JsonCutter {
public:
  /// Consumes and returns the next object, or else text that should have been one.
  [[nodiscard]] std::optional<std::string_view> next(ByteStream& stream);

private:
  void skip_between(ByteStream& stream);
  [[nodiscard]] std::optional<std::size_t> scan(std::string_view text);

  std::size_t scanned_ = 0;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool in_reports_ = false;
};

} // namespace ergon::replay

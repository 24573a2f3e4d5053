#pragma once

#include <ergon/sensors/samples/code_files.hpp>

namespace ergon {

/// A process's executable memory. The kernel reports no unmapping, but whatever is mapped later
/// takes the place of what was there.
class AddressSpace {
public:
  /// A mapping, and its file once somebody has looked for it. Forked processes share it.
  struct Source {
    Mapped mapped;
    std::optional<std::shared_ptr<CodeFile>> file;
  };

  Source& add(Mapped mapped);

  /// Returns null where nothing executable is known.
  [[nodiscard]] Source* at(std::uint64_t address) const;

private:
  struct Piece {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::shared_ptr<Source> source;
  };

  std::vector<Piece> pieces_; ///< In order, and without overlap.
};

/// Returns the executable mappings in the text of /proc/PID/maps.
[[nodiscard]] std::vector<Mapped> parse_maps(std::string_view text, std::int64_t unix_ns);

} // namespace ergon

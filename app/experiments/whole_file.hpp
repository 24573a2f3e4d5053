#pragma once

#include <ergon/app/output_options.hpp>

namespace ergon::app {

/// The destination of a result that takes long to make. A file appears whole or not at all, and
/// one that cannot be written is refused before the work starts.
class WholeFile {
public:
  /// Reads the option that names the file, and --force.
  WholeFile(const Arguments& arguments, int default_descriptor,
            const std::string& option = "output");

  void write(std::string_view text);

private:
  Destination stream_;
  std::filesystem::path file_; ///< Empty for a descriptor, device or pipe.
  bool force_;
};

} // namespace ergon::app

#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;

namespace ergon::recording {

/// Makes zstd frames with checksums, so that damage is found before it is read as data.
class Compressor {
public:
  Compressor();

  /// The result lasts until the next call.
  [[nodiscard]] std::string_view compress(std::string_view bytes);

private:
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string packed_;
};

/// Replaces `bytes` with a frame's content. Throws BadBlock.
void decompress(std::string_view packed, std::string& bytes);

} // namespace ergon::recording

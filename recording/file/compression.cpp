#include <ergon/recording/file/compression.hpp>

#include <ergon/recording/file/bytes.hpp>
#include <ergon/recording/file/format.hpp>

#include <fmt/format.h>
#include <zstd.h>

namespace ergon::recording {

Compressor::Compressor() : context_{ZSTD_createCCtx(), ZSTD_freeCCtx} {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

std::string_view Compressor::compress(std::string_view bytes) {
  if (bytes.size() > block_size_limit)
    throw Error{fmt::format("a block of {} MB is too large to record; the limit is {} MB",
                            bytes.size() >> 20, block_size_limit >> 20)};
  packed_.resize(std::max(packed_.size(), ZSTD_compressBound(bytes.size())));
  const auto size =
      ZSTD_compress2(context_.get(), packed_.data(), packed_.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0)
    throw Error{fmt::format("cannot compress a block: {}", ZSTD_getErrorName(size))};
  return {packed_.data(), size};
}

void decompress(std::string_view packed, std::string& bytes) {
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > block_size_limit)
    throw BadBlock{"a block's header is not valid"};
  constexpr std::size_t harmless_bytes = 16 << 20;
  constexpr std::size_t most_expansion = 200;
  if (size > harmless_bytes + most_expansion * packed.size())
    throw BadBlock{
        fmt::format("a block of {} bytes would unpack to {} MB", packed.size(), size >> 20)};
  bytes.resize(size);
  const auto result = ZSTD_decompress(bytes.data(), size, packed.data(), packed.size());
  if (ZSTD_isError(result) != 0)
    throw BadBlock{fmt::format("a block does not decompress ({})", ZSTD_getErrorName(result))};
}

} // namespace ergon::recording

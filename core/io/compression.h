#pragma once

#include <cstdint>
#include <optional>

#include "core/base/buffer.h"

// Compression of blocks that are in memory whole. For files, see compressed_stream.h.

namespace osmia::engine {

enum class Codec : uint8_t {
  None,
  Gzip,
  Deflate,     ///< With zlib's header and checksum.
  RawDeflate,  ///< Without them, as in ORC and Avro.
  Zstd,
  Lz4,     ///< A raw block, with no frame.
  Snappy,  ///< A raw block, with no frame.
  Lzo,     ///< A raw block of LZO1X.
  Brotli,
  Bzip2,
  Xz,
};

/// Compresses at a level that favours speed.
Buffer compressBlock(Codec codec, std::string_view bytes);

/// Fills all of `out`. False if the block is damaged, or holds another number of bytes than `size`.
[[nodiscard]] bool decompressBlock(Codec codec, std::string_view block, char* out, size_t size);

/// For a block whose plain size is only bounded: returns that size, or nothing if it is damaged or does not fit. It may
/// write to all of `out`.
std::optional<size_t> decompressBounded(Codec codec, std::string_view block, char* out, size_t capacity);

}  // namespace osmia::engine

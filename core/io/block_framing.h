#pragma once

#include "core/io/byte_stream.h"
#include "core/io/compression.h"

// Snappy, LZ4 and LZO compress only blocks. These are the two ways in which Hadoop strings such blocks into a file. All
// of their numbers are big-endian.
//
// - Hadoop's own framing is a series of runs: a plain size, then as many blocks as fill it, each after its stored size.
// - The lzop program writes a header, then blocks with both of their sizes and checksums, then a plain size of 0.

namespace osmia::engine {

/// What the streams here throw, for their caller to say where.
struct DamagedFraming {
  bool isCutShort = false;
};

/// `source` gives plain bytes, as from openRange. A block is at most 64 MB.
std::unique_ptr<ByteStream> openHadoopBlocks(std::unique_ptr<ByteStream> source, Codec codec);
std::unique_ptr<ByteStream> openLzopBlocks(std::unique_ptr<ByteStream> source);

/// As decompressBlock, for bytes in Hadoop's framing.
[[nodiscard]] bool decompressHadoopBlocks(Codec codec, std::string_view blocks, char* out, size_t size);

/// Results that follow each other make a valid file, for lzop between its header and end.
Buffer compressHadoopBlocks(Codec codec, std::string_view bytes);
Buffer compressLzopBlocks(std::string_view bytes);

std::string lzopHeader();
inline constexpr std::string_view kLzopEnd{"\0\0\0\0", 4};

}  // namespace osmia::engine

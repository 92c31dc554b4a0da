#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

enum class Codec : uint8_t {
  None,
  Gzip,
  Deflate,  ///< zlib streams, as Hadoop's default codec writes them.
  Zstd,
  Lz4,     ///< A raw block, with no frame.
  Snappy,  ///< A raw block, with no frame.
};

/// Compresses at a level that favours speed. Gzip, deflate and zstd blocks that are written one after another make
/// a valid file, so a stream is written by compressing its parts on any threads and appending them in order.
Buffer compressBlock(Codec codec, std::string_view bytes);

/// Fills all of `out`. False if the block is damaged, or holds another number of bytes than `size`.
[[nodiscard]] bool decompressBlock(Codec codec, std::string_view block, char* out, size_t size);

/// Bytes that can only be read in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Returns how many bytes it wrote to `out`, which is 0 only at the end. `capacity` is at least 16.
  virtual size_t read(char* out, size_t capacity) = 0;
  /// How far into the file it has come.
  virtual uint64_t filePosition() const = 0;
};

/// The contents of a plain, gzip, deflate or zstd file, which outlives the stream. Damage is an error that names the
/// file.
std::unique_ptr<ByteStream> openStream(const File& file, Codec codec);

/// A part of a plain file, which outlives the stream.
std::unique_ptr<ByteStream> openRange(const File& file, uint64_t begin, uint64_t end);

/// The codec that a file's ending stands for. Throws for a kind of compression that is not supported.
Codec codecOfFile(std::string_view path);

/// By Spark's short name or Hadoop's class name. Throws for one that a text file cannot be written in.
Codec codecNamed(std::string_view name);

/// `.gz`, `.deflate`, `.zst`, or nothing.
std::string_view fileEndingOf(Codec codec);

/// For an LZ4 block whose plain size is not known: returns that size, or nothing if it is damaged or does not fit.
std::optional<size_t> decompressLz4Block(std::string_view block, char* out, size_t capacity);

}  // namespace osmia::engine

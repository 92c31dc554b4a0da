#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// Bytes that can only be read in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Returns how many bytes it wrote to `out`, which is 0 only at the end. `capacity` is at least 16, unless the stream
  /// is one of plain bytes from this header.
  virtual size_t read(char* out, size_t capacity) = 0;
  /// How far into the file it has come.
  virtual uint64_t filePosition() const = 0;
};

/// A part of a file, which outlives the stream.
std::unique_ptr<ByteStream> openRange(const File& file, uint64_t begin, uint64_t end);

/// Bytes that outlive the stream.
std::unique_ptr<ByteStream> openBytes(std::string_view bytes);

/// All that is left of a stream, or nothing if that is more than `limit` bytes. `guess` is the size to start with.
std::optional<Buffer> readToEnd(ByteStream& stream, size_t guess, size_t limit);

}  // namespace osmia::engine

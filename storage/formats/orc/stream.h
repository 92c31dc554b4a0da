#pragma once

#include <span>

#include "core/io/compression.h"
#include "core/io/fetched_file.h"

// A compressed stream is a series of chunks, each of which has a header of three bytes and holds up to a block of
// plain bytes. Without a codec there are no chunks. Footers and indexes are stored as streams too.

namespace osmia::engine::orc {

struct Compression {
  static constexpr size_t kChunkHeaderSize = 3;
  /// All that a chunk's header can count.
  static constexpr size_t kLargestBlock = (1 << 23) - 1;

  Codec codec = Codec::None;
  size_t blockSize = 256 << 10;

  bool hasChunks() const { return codec != Codec::None; }
};

/// Where a row group begins in each stream of a column. The row index runs these numbers together, and each decoder
/// takes as many as it needs.
class Positions {
 public:
  explicit Positions(std::vector<uint64_t> numbers) : numbers_(std::move(numbers)) {}

  uint64_t next();

 private:
  std::vector<uint64_t> numbers_;
  size_t next_ = 0;
};

/// Reads the plain bytes of a stream through a window, which lies in a Buffer and so may be overrun a little.
class StreamReader {
 public:
  /// `file` outlives it.
  StreamReader(const File& file, ByteRange range, Compression compression)
      : file_(file), range_(range), compression_(compression) {}

  /// The next `size` bytes and perhaps more; fewer only if the stream ends. Valid until the next peek or read.
  std::string_view peek(size_t size) {
    if (window_.size() < size) refill(size);
    return window_;
  }
  /// Moves past bytes that were peeked at.
  void advance(size_t size) {
    if (window_.size() < size) failAtEnd();
    window_.remove_prefix(size);
  }
  const char* read(size_t size) {
    const char* bytes = peek(size).data();
    advance(size);
    return bytes;
  }
  uint8_t readByte() { return *read(1); }

  /// T is uint64_t or UInt128.
  template <typename T = uint64_t>
  T readVarint() {
    constexpr size_t kLongest = (8 * sizeof(T) + 6) / 7;
    const std::string_view bytes = peek(kLongest).substr(0, kLongest);
    T number = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
      number |= static_cast<T>(bytes[i] & 0x7F) << (7 * i);
      if ((bytes[i] & 0x80) != 0) continue;
      window_.remove_prefix(i + 1);
      return number;
    }
    failAsDamaged();
  }

  /// Keeps alive what was last read.
  std::shared_ptr<const void> owner() const { return buffer_.owner(); }

  void skip(uint64_t size);
  void seek(Positions& positions);

  [[noreturn]] static void failAsDamaged();

 private:
  [[noreturn]] static void failAtEnd();
  void refill(size_t size);
  /// Returns how many bytes it wrote, which is at most a block.
  size_t readBlock(char* out);
  void readStored(size_t size, char* out);

  const File& file_;
  ByteRange range_;
  Compression compression_;
  /// Where in the stream the bytes begin that have not been through the window.
  uint64_t nextOffset_ = 0;
  /// Never changes once it is filled, as strings may point into it.
  Buffer buffer_;
  std::string_view window_;
  /// The chunk that was read last, which many seeks lead to again. Its bytes end where the window does.
  uint64_t lastChunkOffset_ = UINT64_MAX;
  size_t lastChunkSize_ = 0;
};

/// Throws if that is too much for a footer or an index.
void checkMetadataSize(uint64_t size);

/// For a footer or an index, which is read whole.
std::string decompressMetadata(std::string_view stored, Compression compression);

/// A stream as it is stored.
class CompressedStream {
 public:
  CompressedStream(std::string plain, Compression compression);

  const std::string& bytes() const { return bytes_; }
  /// Appends the numbers that lead StreamReader::seek to one of the plain bytes, or to their end.
  void addPosition(size_t plainOffset, std::vector<uint64_t>& positions) const;

 private:
  Compression compression_;
  std::string bytes_;
  /// With one more for the end.
  std::vector<uint64_t> chunkOffsets_;
};

}  // namespace osmia::engine::orc

#pragma once

#include "core/io/byte_stream.h"
#include "core/io/compression.h"
#include "core/io/write_queue.h"

// Compression of whole files, as Hadoop's codecs and the usual programs do it.

namespace osmia::engine {

enum class Framing : uint8_t {
  Own,     ///< The codec's own frames.
  Hadoop,  ///< See block_framing.h.
  Lzop,
};

struct StreamCodec {
  Codec codec = Codec::None;
  Framing framing = Framing::Own;
  /// For messages, and as the option `compression` spells it.
  std::string_view name = "none";
  std::string_view fileEnding = {};

  bool isNone() const { return codec == Codec::None; }
};

/// The codec that a file's ending stands for. Throws for a kind of compression that is not supported.
StreamCodec codecOfFile(std::string_view path);

/// By Spark's short name or Hadoop's class name. Throws for one that Osmia does not have.
StreamCodec codecNamed(std::string_view name);

/// The contents of a file, which outlives the stream. Damage is an error that names the file.
std::unique_ptr<ByteStream> openStream(const File& file, const StreamCodec& codec);

/// The contents of a part of a container file. Throws if they are damaged or more than `limit` bytes.
Buffer decompressStream(std::string_view bytes, const StreamCodec& codec, size_t limit);

/// Writes a file from parts that are compressed on any threads and appended in order.
class CompressedOutput {
 public:
  /// `file` outlives it.
  CompressedOutput(File& file, const StreamCodec& codec);

  /// Thread-safe.
  Buffer compress(std::string_view part) const;
  /// As a WriteQueue's.
  void append(std::string_view compressedPart, std::shared_ptr<const void> owner);
  void catchUp() { file_.catchUp(); }
  void finish();

 private:
  WriteQueue file_;
  StreamCodec codec_;
  bool isEmpty_ = true;
};

}  // namespace osmia::engine

#pragma once

#include "core/io/compressed_stream.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// An open text file, with the compression and encoding that stand between its bytes and UTF-8.
class TextFile {
 public:
  /// `options` outlives it.
  TextFile(FileSystem& files, const FileInfo& file, const LineOptions& options);

  const File& file() const { return *file_; }
  /// Whether the bytes of the file are the text itself, so that any part of it can be read alone.
  bool isPlain() const;
  /// The whole text as UTF-8, with any byte order mark. Text that was UTF-8 already is not validated.
  std::unique_ptr<ByteStream> openText() const;

  /// The lines that end within the first `size` bytes of the text.
  uint64_t countLines(uint64_t size) const;

 private:
  StreamCodec codec_;
  std::unique_ptr<File> file_;
  std::string encoding_;
  const LineOptions& options_;
};

/// For a plain file: the start of the line after the first line end from `position` on. Nothing if no line end starts
/// before `limit`.
std::optional<uint64_t> findLineAfter(const File& file, uint64_t position, uint64_t limit);

/// Cuts text into chunks of whole records, which are not yet validated and keep the file's own line ends. A
/// last line that has none gets an LF.
class ChunkReader {
 public:
  /// Thrown for a record that is longer than `longestRecord`.
  struct RecordTooLong {
    TextPlace place;
  };

  /// `start` tells where the stream begins. If that is at offset 0, the byte order mark and header are skipped.
  ChunkReader(std::unique_ptr<ByteStream> stream, TextChunk start, const LineOptions& options, size_t longestRecord);

  std::optional<TextChunk> next();

  /// Where the next chunk starts in the text.
  uint64_t offset() const { return pending_.offset; }
  uint64_t filePosition() const { return stream_->filePosition(); }

 private:
  void readMore();
  void drop(size_t size);
  void skipHeader();
  size_t measureChunk() const;

  std::unique_ptr<ByteStream> stream_;
  const LineOptions& options_;
  size_t longestRecord_;
  TextChunk pending_;
  bool isAtEnd_ = false;
};

}  // namespace osmia::engine

#pragma once

#include "core/io/compressed_stream.h"
#include "core/text/encoding.h"
#include "storage/formats/synced_input.h"
#include "storage/formats/text/text_chunk.h"

// Hadoop's SequenceFile: a header, then pairs of a key and a value, one by one or in compressed blocks, with sync
// markers here and there. As in Hive, keys are ignored and each value is a line for the table's SerDe.

namespace osmia::engine {

inline constexpr std::string_view kSequenceFileSignature = "SEQ\6";

/// An open file whose header is read. An empty file has none, and no records.
class SequenceFile {
 public:
  SequenceFile(FileSystem& files, const FileInfo& file);

  const File& file() const { return *file_; }

 private:
  friend class SequenceReader;

  void readHeader();

  std::unique_ptr<File> file_;
  /// Whether values are a Text, and not a BytesWritable.
  bool hasTextValues_ = true;
  bool hasBlocks_ = false;
  StreamCodec codec_;
  /// With the escape that stands before it in place of a record's length.
  std::string syncMarker_;
  uint64_t headerSize_ = 0;
};

/// Makes chunks of the records that follow the sync markers that start in a range. The range that starts the file also
/// has those before the first marker. The text is not yet validated.
class SequenceReader {
 public:
  /// The range begins at the offset of `start`. `file` and `options` outlive the reader.
  SequenceReader(const SequenceFile& file, TextChunk start, uint64_t end, const LineOptions& options);

  std::optional<TextChunk> next();

  /// How far into its range it has come.
  uint64_t filePosition() const { return isAtEnd_ ? end_ : std::min(input_.position(), end_); }

 private:
  bool skipSyncMarkers();
  void readRecord();
  void readBlock();
  void addValue(std::string_view serialized);

  const SequenceFile& file_;
  const LineOptions& options_;
  TextChunk start_;
  uint64_t end_;
  SyncedInput input_;
  bool isAtEnd_;
  /// Null for UTF-8.
  std::unique_ptr<Transcoder> transcoder_;

  // The chunk that is being made.
  std::string text_;
  std::vector<uint32_t> innerLineFeeds_;
  uint32_t lineFeedCount_ = 0;
};

}  // namespace osmia::engine

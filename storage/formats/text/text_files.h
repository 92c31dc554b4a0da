#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"
#include "core/scan/morsel.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// Text files as chunks of whole lines, whatever their compression, encoding and line ends. The chunks are shared out
/// in parts of a few megabytes, one for a thread at a time:
///
/// - Small files are grouped, and opened by the thread that reads them.
/// - A large plain file is cut into ranges, which threads read at once.
/// - A large file that is compressed or transcoded, or has a footer or records that span lines, is read and cut by
///   whoever takes the part. Its chunks are still validated and parsed in parallel.
/// - A large SequenceFile is cut into ranges too, which each find their first sync marker.
class TextFiles {
 public:
  /// Gives its chunks in order, then nothing.
  using Part = std::function<std::optional<TextChunk>()>;

  /// Reading for a scan counts as the statement's progress; reading to infer a schema does not.
  enum class Purpose : uint8_t { Scan, Inference };

  TextFiles(std::vector<FileInfo> files, LineOptions options, const StatementContext& context, Purpose purpose);
  /// A scan that has replaced invalid bytes gives its warning here.
  ~TextFiles();

  /// The next part in the order of the text, or an empty function after the last. For one thread at a time.
  Part nextPart();

  /// Reads everything on the statement's threads, which call `visit` in no particular order.
  void forEachChunk(const std::function<void(const TextChunk&)>& visit);

  /// As "line 4 of `path`". It reads the file up to there.
  std::string describe(const TextPlace& place) const;

  const std::string& pathOf(size_t file) const { return files_[file].path; }
  const StatementContext& context() const { return context_; }

 private:
  struct Cursor;

  std::shared_ptr<Cursor> open(size_t index) const;
  std::optional<TextChunk> readRaw(Cursor& cursor) const;
  std::optional<TextChunk> clean(std::optional<TextChunk> chunk) const;
  void settleLineEnds(TextChunk& chunk) const;
  void validate(TextChunk& chunk) const;
  bool isSmall(size_t index) const;
  Part takeSmallFiles();
  Part takeRange();
  Part takeChunks();

  std::vector<FileInfo> files_;
  LineOptions options_;
  const StatementContext& context_;
  Purpose purpose_;
  size_t longestRecord_;
  size_t nextFile_ = 0;
  /// The large file that is being shared out, and where its next range starts.
  std::shared_ptr<Cursor> large_;
  uint64_t nextRange_ = 0;

  /// Guards the two below.
  mutable std::mutex replacementMutex_;
  mutable uint64_t replacementCount_ = 0;
  mutable TextPlace firstReplacement_;
};

/// Turns one chunk into rows, on the thread that reads it.
using ChunkParser = std::function<std::unique_ptr<Morsel>(TextChunk chunk)>;

/// A morsel for each part of the files.
std::unique_ptr<MorselSource> makeTextSource(std::shared_ptr<TextFiles> files, ChunkParser parse);

}  // namespace osmia::engine

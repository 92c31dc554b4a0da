#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"
#include "core/scan/morsel.h"
#include "storage/formats/text/text_chunk.h"

namespace osmia::engine {

/// A few megabytes of text, for one thread at a time. Making one reads nothing.
class TextPart {
 public:
  virtual ~TextPart() = default;

  /// As Morsel::splitOffRest(), but it may follow calls of next().
  virtual std::unique_ptr<TextPart> splitOffRest() { return nullptr; }
  /// Gives its chunks in order, then nothing.
  virtual std::optional<TextChunk> next() = 0;
};

/// Text files as chunks of whole lines, whatever their compression, encoding and line ends. The chunks are dealt out in
/// parts, and a file is opened by a thread that reads one of them:
///
/// - Small files are grouped.
/// - A large plain file is cut into ranges, which threads read at once; see RecordRanges.
/// - A large SequenceFile is cut into ranges too, which each find their first sync marker.
/// - A large file that is compressed or transcoded, or has a footer, is one part that splits off its rest again and
///   again. So one thread at a time inflates it, while others validate and parse.
class TextFiles {
 public:
  /// Reading for a scan counts as the statement's progress; reading to infer a schema does not.
  enum class Purpose : uint8_t { Scan, Inference };

  TextFiles(std::vector<FileInfo> files, LineOptions options, const StatementContext& context, Purpose purpose);
  /// A scan that has replaced invalid bytes gives its warning here.
  ~TextFiles();

  /// The next part in the order of the text, or null after the last. For one thread at a time. This object outlives it.
  std::unique_ptr<TextPart> nextPart();

  /// Reads everything on the statement's threads, which call `visit` in no particular order.
  void forEachChunk(const std::function<void(const TextChunk&)>& visit);

  /// As "line 4 of `path`". It reads the file up to there.
  std::string describe(const TextPlace& place) const;

  const std::string& pathOf(size_t file) const { return files_[file].path; }
  const StatementContext& context() const { return context_; }

 private:
  // These are in text_parts.cpp.
  struct OpenFile;
  class Stream;
  class RangedFile;
  class SmallFilesPart;
  class StreamPart;
  class RangePart;
  bool isSmall(size_t file) const;
  bool mayHaveRanges(size_t file) const;
  uint64_t rangeSizeOf(size_t file) const;
  std::unique_ptr<TextPart> takeSmallFiles();
  template <typename Read>
  auto explainingLongRecords(const Read& read) const -> decltype(read());

  void reportProgress(uint64_t bytes) const;
  std::optional<TextChunk> clean(std::optional<TextChunk> chunk) const;
  void settleLineEnds(TextChunk& chunk) const;
  void validate(TextChunk& chunk) const;

  std::vector<FileInfo> files_;
  LineOptions options_;
  const StatementContext& context_;
  Purpose purpose_;
  size_t longestRecord_;
  uint64_t totalBytes_ = 0;

  // Where nextPart() has come to. The parts never look at these.
  size_t nextFile_ = 0;
  std::shared_ptr<const RangedFile> ranged_;
  size_t nextRange_ = 0;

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

#include "storage/formats/text/text_files.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/io/fetched_file.h"
#include "core/io/path_text.h"
#include "core/runtime/memory_pool.h"
#include "core/text/encoding.h"
#include "storage/formats/text/byte_separators.h"
#include "storage/formats/text/chunk_reader.h"
#include "storage/formats/text/invalid_bytes.h"
#include "storage/formats/text/line_ends.h"
#include "storage/formats/text/sequence_file.h"

namespace osmia::engine {
namespace {

constexpr size_t kLongestRecord = size_t{1} << 30;
/// Opening a file costs about as much as reading this many bytes.
constexpr size_t kCostOfOpening = size_t{16} << 10;

class TextMorsel final : public Morsel {
 public:
  TextMorsel(TextFiles::Part part, const ChunkParser& parse, MemoryPool& memory)
      : part_(std::move(part)), parse_(parse), memory_(memory) {}

  /// It stops early in files that inflate to many times their size.
  void fetch() override {
    constexpr size_t kMostFetchedBytes = size_t{8} << 20;
    while (memory_.bytes() < kMostFetchedBytes) {
      std::optional<TextChunk> chunk = part_();
      if (!chunk) return;
      memory_.resize(memory_.bytes() + chunk->text.size());
      fetched_.push_back(std::move(*chunk));
    }
  }

  size_t nextBatch() override {
    while (true) {
      if (const size_t rows = rows_ ? rows_->nextBatch() : 0; rows > 0) return rows;
      rows_.reset();
      std::optional<TextChunk> chunk = nextChunk();
      if (!chunk) return 0;
      rows_ = parse_(std::move(*chunk));
    }
  }

  VectorPtr column(size_t index) override { return rows_->column(index); }

 private:
  std::optional<TextChunk> nextChunk() {
    if (fetched_.empty()) return part_();
    TextChunk chunk = std::move(fetched_.front());
    fetched_.pop_front();
    memory_.resize(memory_.bytes() - chunk.text.size());
    return chunk;
  }

  TextFiles::Part part_;
  const ChunkParser& parse_;
  std::deque<TextChunk> fetched_;
  MemoryReservation memory_;
  std::unique_ptr<Morsel> rows_;
};

class TextSource final : public MorselSource {
 public:
  TextSource(std::shared_ptr<TextFiles> files, ChunkParser parse)
      : files_(std::move(files)), parse_(std::move(parse)) {}

  std::unique_ptr<Morsel> next() override {
    TextFiles::Part part = files_->nextPart();
    return part ? std::make_unique<TextMorsel>(std::move(part), parse_, files_->context().memory()) : nullptr;
  }

 private:
  std::shared_ptr<TextFiles> files_;
  ChunkParser parse_;
};

}  // namespace

/// A file, or a range of one, that is being read.
struct TextFiles::Cursor {
  /// One of these two is open.
  std::shared_ptr<const TextFile> file;
  std::shared_ptr<const SequenceFile> sequenceFile;
  /// Where reading starts, and for a range where it ends.
  TextChunk start;
  std::optional<uint64_t> end;
  /// The range of a remote file, which has come in one request.
  std::unique_ptr<File> fetched;
  std::optional<ChunkReader> reader;
  std::optional<SequenceReader> sequenceReader;
  uint64_t reportedPosition = 0;

  std::optional<TextChunk> next(const LineOptions& options, size_t longestRecord) {
    if (sequenceFile) {
      if (!sequenceReader)
        sequenceReader.emplace(*sequenceFile, start, end.value_or(sequenceFile->file().size()), options);
      return sequenceReader->next();
    }
    if (!reader) {
      reader.emplace(end ? openRange(fetched ? *fetched : file->file(), start.offset, *end) : file->openText(), start,
                     options, longestRecord);
    }
    return reader->next();
  }

  /// After next().
  uint64_t filePosition() const { return reader ? reader->filePosition() : sequenceReader->filePosition(); }
};

TextFiles::TextFiles(std::vector<FileInfo> files, LineOptions options, const StatementContext& context, Purpose purpose)
    : files_(std::move(files)),
      options_(std::move(options)),
      context_(context),
      purpose_(purpose),
      longestRecord_(std::min(kLongestRecord, context.memory().limit())) {
  // hadoop-lzo keeps an index beside each file, only so that it can split it.
  std::erase_if(files_, [&](const FileInfo& file) {
    const bool isIndex = file.path.ends_with(".lzo.index") || file.path.ends_with(".lzo.index.tmp");
    if (isIndex && purpose == Purpose::Scan) context.finishWork(file.size);
    return isIndex;
  });
}

TextFiles::~TextFiles() {
  if (purpose_ != Purpose::Scan || replacementCount_ == 0) return;
  std::string place = fmt::format("`{}`", pathOf(firstReplacement_.file));
  try {
    context_.checkCancelled();
    place = describe(firstReplacement_);
  } catch (const std::exception&) {
    // The line's number would take another read of the file, and the warning does without it.
  }
  context_.warn(fmt::format("{} is not valid in its encoding; the stray bytes are read as U+FFFD ({} replaced).", place,
                            replacementCount_));
}

std::shared_ptr<TextFiles::Cursor> TextFiles::open(size_t index) const {
  auto cursor = std::make_shared<Cursor>();
  if (options_.isSequenceFile) {
    cursor->sequenceFile = std::make_shared<SequenceFile>(context_.files(), files_[index]);
  } else {
    cursor->file = std::make_shared<TextFile>(context_.files(), files_[index], options_);
  }
  cursor->start = {.file = index, .startsFile = true};
  if (options_.dialectOf) cursor->start.dialect = options_.dialectOf(files_[index].path);
  return cursor;
}

std::optional<TextChunk> TextFiles::readRaw(Cursor& cursor) const {
  context_.checkCancelled();
  try {
    std::optional<TextChunk> chunk = cursor.next(options_, longestRecord_);
    const uint64_t position = cursor.filePosition();
    if (purpose_ == Purpose::Scan) context_.finishWork(position - std::exchange(cursor.reportedPosition, position));
    return chunk;
  } catch (const ChunkReader::RecordTooLong& record) {
    throw SqlError("{} starts a record that does not end within {} MB", describe(record.place), longestRecord_ >> 20)
        .withHint("A record can be as long as the memory limit, up to 1 GB. Is a quote there never closed?");
  }
}

std::optional<TextChunk> TextFiles::clean(std::optional<TextChunk> chunk) const {
  if (!chunk) return chunk;
  // The values of a SequenceFile keep whatever line ends they hold.
  if (!options_.isSequenceFile) settleLineEnds(*chunk);
  if (!options_.byteSeparators.empty() && findInvalidUtf8(chunk->text.view())) {
    const std::optional<std::string> widened = widenSeparators(chunk->text.view(), options_.byteSeparators);
    if (!widened) {
      throw SqlError(ErrorClass::UnsupportedFeature,
                     "`{}` has its separator both as one byte and as a character of UTF-8, which is not supported",
                     pathOf(chunk->file));
    }
    chunk->text = Buffer::copyOf(*widened);
  }
  validate(*chunk);
  return chunk;
}

void TextFiles::settleLineEnds(TextChunk& chunk) const {
  const std::string_view lines = chunk.text.view();
  const std::vector<size_t> kept = chunk.dialect ? findQuotedReturns(lines, *chunk.dialect) : std::vector<size_t>();
  if (!options_.lineEndOption.empty()) {
    if (const std::optional<size_t> at = findUndeclaredLineEnd(lines, options_.lineEnd, kept)) {
      throw SqlError(ErrorClass::UnsupportedFeature,
                     "{} holds another kind of line end than `{}` declares, which is not supported",
                     describe(chunk.placeOf(&lines[*at])), options_.lineEndOption)
          .withHint("Without that option, LF, CRLF and CR all end a line.");
    }
  }
  normalizeLineEnds(chunk.text, kept);
}

void TextFiles::validate(TextChunk& chunk) const {
  if (options_.replacesInvalidBytes && chunk.header) replaceInvalidUtf8(chunk.header);
  const std::optional<size_t> invalid = findInvalidUtf8(chunk.text.view());
  if (!invalid) return;
  const TextPlace place = chunk.placeOf(chunk.text.data() + *invalid);
  if (!options_.replacesInvalidBytes) {
    // A text file that is transcoded has failed before it comes here.
    const bool isTranscoded = options_.isSequenceFile && !options_.encoding.empty();
    throw SqlError("{} is not valid in the encoding {}", describe(place), isTranscoded ? options_.encoding : kUtf8)
        .withHint(options_.invalidTextHint());
  }
  const size_t count = replaceInvalidUtf8(chunk.text);
  chunk.hasReplacedBytes = true;
  const std::lock_guard lock(replacementMutex_);
  firstReplacement_ = replacementCount_ == 0 ? place : std::min(firstReplacement_, place);
  replacementCount_ += count;
}

bool TextFiles::isSmall(size_t index) const { return files_[index].size <= options_.morselSize / 4; }

TextFiles::Part TextFiles::nextPart() {
  while (true) {
    if (!large_) {
      if (nextFile_ == files_.size()) return {};
      if (isSmall(nextFile_)) return takeSmallFiles();
      large_ = open(nextFile_++);
      nextRange_ = 0;
    }
    const bool hasRanges = options_.isSequenceFile || (large_->file->isPlain() && options_.footerLines == 0 &&
                                                       !options_.dialectOf && !options_.keepsFilesWhole);
    if (Part part = hasRanges ? takeRange() : takeChunks()) return part;
    large_.reset();
  }
}

TextFiles::Part TextFiles::takeSmallFiles() {
  const size_t first = nextFile_;
  for (uint64_t cost = 0; nextFile_ < files_.size() && isSmall(nextFile_) && cost <= options_.morselSize / 2;) {
    cost += files_[nextFile_++].size + kCostOfOpening;
  }
  return [this, next = first, end = nextFile_, cursor = std::shared_ptr<Cursor>()]() mutable {
    while (cursor || next < end) {
      if (!cursor) cursor = open(next++);
      if (std::optional<TextChunk> chunk = readRaw(*cursor)) return clean(std::move(chunk));
      cursor.reset();
    }
    return std::optional<TextChunk>();
  };
}

TextFiles::Part TextFiles::takeRange() {
  if (nextRange_ == 0 && options_.headerLines > 0) {
    // Only a reader can tell where the header ends, so the first chunk is a part of its own.
    std::optional<TextChunk> first = readRaw(*large_);
    if (!first) return {};
    nextRange_ = large_->reader->offset();
    return [this, first = std::move(first)]() mutable { return clean(std::exchange(first, std::nullopt)); };
  }
  const uint64_t size = (large_->file ? large_->file->file() : large_->sequenceFile->file()).size();
  if (nextRange_ >= size) return {};
  auto range = std::make_shared<Cursor>();
  range->file = large_->file;
  range->sequenceFile = large_->sequenceFile;
  range->start = {.file = large_->start.file,
                  .offset = nextRange_,
                  .startsFile = nextRange_ == 0,
                  .dialect = large_->start.dialect};
  range->reportedPosition = nextRange_;
  nextRange_ += options_.morselSize;
  nextRange_ = large_->file ? large_->file->findLineAfter(nextRange_) : std::min(nextRange_, size);
  range->end = nextRange_;
  return [this, range]() mutable {
    if (!range) return std::optional<TextChunk>();
    if (range->file && !range->reader && isRemotePath(range->file->file().path())) {
      range->fetched =
          fetchRanges(range->file->file(), {{range->start.offset, *range->end - range->start.offset}}, context_);
    }
    std::optional<TextChunk> chunk = clean(readRaw(*range));
    if (!chunk) range = nullptr;
    return chunk;
  };
}

TextFiles::Part TextFiles::takeChunks() {
  std::vector<TextChunk> chunks;
  // Less than a range, since all of it is in memory at once.
  for (size_t size = 0; size <= options_.morselSize / 4;) {
    std::optional<TextChunk> chunk = readRaw(*large_);
    if (!chunk) break;
    size += chunk->text.size();
    chunks.push_back(std::move(*chunk));
  }
  if (chunks.empty()) return {};
  return [this, chunks = std::move(chunks), next = size_t{0}]() mutable {
    return next < chunks.size() ? clean(std::move(chunks[next++])) : std::nullopt;
  };
}

void TextFiles::forEachChunk(const std::function<void(const TextChunk&)>& visit) {
  std::mutex mutex;
  std::atomic<bool> hasFailed = false;
  const auto takePart = [&] {
    const std::lock_guard lock(mutex);
    return hasFailed ? Part() : nextPart();
  };
  const bool isOnePart = files_.size() == 1 && isSmall(0);
  context_.parallelFor("read text", isOnePart ? 1 : context_.threadCount(), [&](size_t) {
    try {
      while (const Part part = takePart()) {
        while (const std::optional<TextChunk> chunk = part()) visit(*chunk);
      }
    } catch (...) {
      hasFailed = true;
      throw;
    }
  });
}

std::string TextFiles::describe(const TextPlace& place) const {
  const std::string& path = files_[place.file].path;
  if (options_.isSequenceFile) {
    return fmt::format("record {} after byte {} of `{}`", place.linesIntoChunk + 1, place.chunkOffset, path);
  }
  const uint64_t before = place.chunkOffset == 0
                              ? 0
                              : TextFile(context_.files(), files_[place.file], options_).countLines(place.chunkOffset);
  return fmt::format("line {} of `{}`", before + place.linesIntoChunk + 1, path);
}

std::unique_ptr<MorselSource> makeTextSource(std::shared_ptr<TextFiles> files, ChunkParser parse) {
  return std::make_unique<TextSource>(std::move(files), std::move(parse));
}

}  // namespace osmia::engine

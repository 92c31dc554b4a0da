// How TextFiles deals its files out in parts, and how each kind of part is read.

#include <algorithm>
#include <deque>
#include <utility>

#include "core/io/path_text.h"
#include "core/text/encoding.h"
#include "storage/formats/text/record_ranges.h"
#include "storage/formats/text/sequence_file.h"
#include "storage/formats/text/text_files.h"

namespace osmia::engine {

/// A file that is open: one of the two.
struct TextFiles::OpenFile {
  OpenFile(FileSystem& files, const FileInfo& file, size_t number, const LineOptions& options)
      : start{.file = number, .startsFile = true} {
    if (options.isSequenceFile) {
      sequenceFile = std::make_shared<SequenceFile>(files, file);
    } else {
      textFile = std::make_shared<TextFile>(files, file, options);
    }
    if (options.dialectOf) start.dialect = options.dialectOf(file.path);
  }

  std::shared_ptr<const TextFile> textFile;
  std::shared_ptr<const SequenceFile> sequenceFile;
  /// What a reader of the whole file starts with.
  TextChunk start;
};

/// Reads a whole file from its start, and reports its progress. The chunks are not yet cleaned.
class TextFiles::Stream {
 public:
  /// The file is opened by the first call of next().
  Stream(const TextFiles& owner, size_t file) : owner_(owner), number_(file) {}

  std::optional<TextChunk> next() {
    owner_.context_.checkCancelled();
    std::optional<TextChunk> chunk = owner_.explainingLongRecords([&] {
      if (!reader_ && !sequenceReader_) open();
      return reader_ ? reader_->next() : sequenceReader_->next();
    });
    const uint64_t position = reader_ ? reader_->filePosition() : sequenceReader_->filePosition();
    owner_.reportProgress(position - std::exchange(reportedPosition_, position));
    return chunk;
  }

 private:
  void open() {
    const LineOptions& options = owner_.options_;
    const OpenFile& file = file_.emplace(owner_.context_.files(), owner_.files_[number_], number_, options);
    if (file.textFile) {
      reader_.emplace(file.textFile->openText(), file.start, options, owner_.longestRecord_);
    } else {
      sequenceReader_.emplace(*file.sequenceFile, file.start, file.sequenceFile->file().size(), options);
    }
  }

  const TextFiles& owner_;
  size_t number_;
  std::optional<OpenFile> file_;
  std::optional<ChunkReader> reader_;
  std::optional<SequenceReader> sequenceReader_;
  uint64_t reportedPosition_ = 0;
};

/// The files from `first` up to `end`, one after another.
class TextFiles::SmallFilesPart final : public TextPart {
 public:
  SmallFilesPart(const TextFiles& owner, size_t first, size_t end) : owner_(owner), next_(first), end_(end) {}

  std::optional<TextChunk> next() override {
    while (stream_ || next_ < end_) {
      if (!stream_) stream_.emplace(owner_, next_++);
      if (std::optional<TextChunk> chunk = stream_->next()) return owner_.clean(std::move(chunk));
      stream_.reset();
    }
    return std::nullopt;
  }

 private:
  const TextFiles& owner_;
  size_t next_;
  size_t end_;
  std::optional<Stream> stream_;
};

/// All that is left of a stream. The stream passes from part to part, so only reading it is done one thread at a time.
class TextFiles::StreamPart final : public TextPart {
 public:
  StreamPart(const TextFiles& owner, std::unique_ptr<Stream> stream) : owner_(owner), stream_(std::move(stream)) {}

  std::unique_ptr<TextPart> splitOffRest() override {
    // Less than a range, since all of it is in memory at once.
    for (size_t size = 0; size <= owner_.options_.morselSize / 4;) {
      std::optional<TextChunk> chunk = read();
      if (!chunk) return nullptr;
      size += chunk->text.size();
      kept_.push_back(std::move(*chunk));
    }
    return std::make_unique<StreamPart>(owner_, std::move(stream_));
  }

  std::optional<TextChunk> next() override {
    if (kept_.empty()) return owner_.clean(read());
    TextChunk chunk = std::move(kept_.front());
    kept_.pop_front();
    return owner_.clean(std::move(chunk));
  }

 private:
  std::optional<TextChunk> read() {
    std::optional<TextChunk> chunk = stream_ ? stream_->next() : std::nullopt;
    if (!chunk) stream_ = nullptr;
    return chunk;
  }

  const TextFiles& owner_;
  /// Null once it has ended or passed on.
  std::unique_ptr<Stream> stream_;
  std::deque<TextChunk> kept_;
};

/// A large file that is dealt out in ranges, by its listed size. The first of them to be read opens it. Thread-safe.
class TextFiles::RangedFile {
 public:
  struct Contents {
    OpenFile file;
    /// Null for a SequenceFile, and for text that has turned out not to be plain.
    std::unique_ptr<const RecordRanges> records = nullptr;
    /// The chunk before the first range, if one had to be read to get past the header.
    std::optional<TextChunk> firstChunk = std::nullopt;
    /// The file's row of names, if it has one.
    Buffer header = {};
  };

  RangedFile(const TextFiles& owner, size_t number, uint64_t rangeSize)
      : owner_(owner), number_(number), rangeSize_(rangeSize) {}

  size_t number() const { return number_; }
  const FileInfo& info() const { return owner_.files_[number_]; }
  size_t rangeCount() const { return (info().size + rangeSize_ - 1) / rangeSize_; }
  /// Before it is moved to where records start.
  ByteRange roughRange(size_t index) const {
    return {index * rangeSize_, std::min(rangeSize_, info().size - index * rangeSize_)};
  }

  const Contents& contents() const {
    return contents_.get([&] { return open(); });
  }

 private:
  Contents open() const {
    const LineOptions& options = owner_.options_;
    Contents contents{.file = OpenFile(owner_.context_.files(), info(), number_, options)};
    const TextFile* text = contents.file.textFile.get();
    if (text == nullptr || !text->isPlain()) return contents;
    TextChunk start = contents.file.start;
    if (options.headerLines > 0 || start.dialect) {
      ChunkReader reader(text->openText(), start, options, owner_.longestRecord_);
      contents.firstChunk = reader.next();
      if (contents.firstChunk) contents.header = contents.firstChunk->header;
      start.offset = reader.offset();
    }
    contents.records =
        std::make_unique<RecordRanges>(text->file(), start, rangeSize_, rangeCount(), owner_.longestRecord_);
    return contents;
  }

  const TextFiles& owner_;
  size_t number_;
  uint64_t rangeSize_;
  Once<Contents> contents_;
};

class TextFiles::RangePart final : public TextPart {
 public:
  RangePart(const TextFiles& owner, std::shared_ptr<const RangedFile> file, size_t index)
      : owner_(owner), file_(std::move(file)), index_(index) {}

  std::unique_ptr<TextPart> splitOffRest() override {
    // Any other range has no rest, and need not wait for the file to say so.
    if (index_ == 0 && !contents_) open();
    return whole_ ? whole_->splitOffRest() : nullptr;
  }

  std::optional<TextChunk> next() override {
    owner_.context_.checkCancelled();
    if (!contents_) open();
    if (whole_) return whole_->next();
    if (firstChunk_) return owner_.clean(std::exchange(firstChunk_, std::nullopt));
    return owner_.clean(owner_.explainingLongRecords([&] { return read(); }));
  }

 private:
  void open() {
    contents_ = owner_.explainingLongRecords([&] { return &file_->contents(); });
    // A byte order mark has told of another encoding. The first range stands for the whole file, and the others are
    // empty.
    const bool isStream = contents_->file.textFile && !contents_->records;
    isDone_ = isStream;
    if (index_ > 0) return;
    firstChunk_ = contents_->firstChunk;
    if (isStream) whole_.emplace(owner_, std::make_unique<Stream>(owner_, file_->number()));
  }

  std::optional<TextChunk> read() {
    if (isDone_) return std::nullopt;
    std::optional<TextChunk> chunk = contents_->records ? readLines() : readSequence();
    if (chunk) return chunk;
    isDone_ = true;
    reader_.reset();
    fetched_ = nullptr;
    owner_.reportProgress(file_->roughRange(index_).size);
    return std::nullopt;
  }

  TextChunk startAt(uint64_t offset) const {
    return {.file = file_->number(),
            .offset = offset,
            .startsFile = offset == 0,
            .dialect = contents_->file.start.dialect,
            .header = contents_->header};
  }

  std::optional<TextChunk> readLines() {
    if (reader_) return reader_->next();
    const File& file = contents_->file.textFile->file();
    if (isRemotePath(file.path()))
      fetched_ = fetchRanges(file, {contents_->records->bytesAround(index_)}, owner_.context_);
    const File& bytes = fetched_ ? *fetched_ : file;
    const ByteRange range = contents_->records->find(index_, bytes);
    if (range.size == 0) return std::nullopt;
    reader_.emplace(openRange(bytes, range.offset, range.end()), startAt(range.offset), owner_.options_,
                    owner_.longestRecord_);
    return reader_->next();
  }

  std::optional<TextChunk> readSequence() {
    if (sequenceReader_) return sequenceReader_->next();
    const SequenceFile& file = *contents_->file.sequenceFile;
    const ByteRange range = file_->roughRange(index_);
    const uint64_t size = file.file().size();
    if (range.offset >= size) return std::nullopt;
    const uint64_t end = index_ + 1 == file_->rangeCount() ? size : std::min(range.end(), size);
    return sequenceReader_.emplace(file, startAt(range.offset), end, owner_.options_).next();
  }

  const TextFiles& owner_;
  std::shared_ptr<const RangedFile> file_;
  size_t index_;
  /// Null until the file is open.
  const RangedFile::Contents* contents_ = nullptr;
  std::optional<StreamPart> whole_;
  std::optional<TextChunk> firstChunk_;
  /// The range of a remote file, which has come in one request.
  std::unique_ptr<File> fetched_;
  std::optional<ChunkReader> reader_;
  std::optional<SequenceReader> sequenceReader_;
  bool isDone_ = false;
};

template <typename Read>
auto TextFiles::explainingLongRecords(const Read& read) const -> decltype(read()) {
  try {
    return read();
  } catch (const ChunkReader::RecordTooLong& record) {
    throw SqlError("{} starts a record that does not end within {} MB", describe(record.place), longestRecord_ >> 20)
        .withHint("A record can be as long as the memory limit, up to 1 GB. Is a quote there never closed?");
  }
}

std::unique_ptr<TextPart> TextFiles::nextPart() {
  if (!ranged_) {
    if (nextFile_ == files_.size()) return nullptr;
    if (isSmall(nextFile_)) return takeSmallFiles();
    const size_t file = nextFile_++;
    if (!mayHaveRanges(file)) return std::make_unique<StreamPart>(*this, std::make_unique<Stream>(*this, file));
    ranged_ = std::make_shared<RangedFile>(*this, file, rangeSizeOf(file));
    nextRange_ = 0;
  }
  auto part = std::make_unique<RangePart>(*this, ranged_, nextRange_++);
  if (nextRange_ == ranged_->rangeCount()) ranged_ = nullptr;
  return part;
}

bool TextFiles::isSmall(size_t file) const { return files_[file].size <= options_.morselSize / 4; }

std::unique_ptr<TextPart> TextFiles::takeSmallFiles() {
  constexpr size_t kCostOfOpening = size_t{16} << 10;  // It takes about as long as reading this many bytes.
  const size_t first = nextFile_;
  for (uint64_t cost = 0; nextFile_ < files_.size() && isSmall(nextFile_) && cost <= options_.morselSize / 2;) {
    cost += files_[nextFile_++].size + kCostOfOpening;
  }
  return std::make_unique<SmallFilesPart>(*this, first, nextFile_);
}

/// As far as can be told without opening it.
bool TextFiles::mayHaveRanges(size_t file) const {
  if (options_.isSequenceFile) return true;
  const std::string& path = files_[file].path;
  if (options_.footerLines > 0 || options_.keepsFilesWhole || !codecOfFile(path).isNone()) return false;
  if (!options_.encoding.empty() && options_.encoding != kUtf8) return false;
  if (!options_.dialectOf || !options_.dialectOf(path)->quote) return true;
  // Finding the ranges of quoted text may read it twice. That pays only if one reader cannot keep the threads busy.
  constexpr size_t kMostThreadsPerReader = 4;
  return context_.threadCount() > kMostThreadsPerReader && !isRemotePath(path);
}

/// Smaller than usual if the threads would otherwise get only a few ranges each, and the last to end would end alone.
uint64_t TextFiles::rangeSizeOf(size_t file) const {
  constexpr size_t kRangesPerThread = 8;
  const uint64_t usual = options_.morselSize;
  if (context_.threadCount() == 1 || isRemotePath(files_[file].path)) return usual;
  return std::clamp<uint64_t>(totalBytes_ / (kRangesPerThread * context_.threadCount()), (usual + 7) / 8, usual);
}

}  // namespace osmia::engine

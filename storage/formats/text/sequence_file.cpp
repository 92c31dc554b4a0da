#include "storage/formats/text/sequence_file.h"

#include <algorithm>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "storage/formats/text/invalid_bytes.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kSyncEscape = "\xFF\xFF\xFF\xFF";
constexpr size_t kLargestSequenceEntry = size_t{1} << 30;
constexpr uint64_t kUsualSequenceHeader = 1024;
/// How far the last records of a range usually reach into the next.
constexpr uint64_t kUsualSequenceOverhang = uint64_t{128} << 10;

/// Sizes as Hadoop writes them, from a function that takes a number of bytes. A size is never negative.
template <typename Take>
class SizeReader {
 public:
  explicit SizeReader(Take take) : take_(take) {}

  size_t fixed() { return bigEndian(4); }

  /// A byte up to 127 is the number. One from -113 to -120 says that it follows in 1 to 8 bytes.
  size_t variable() {
    const auto first = static_cast<int8_t>(take_(1).front());
    if (first >= 0) return first;
    if (first > -113 || first < -120) throw SqlError("it is damaged: a size is negative");
    return bigEndian(-112 - first);
  }

 private:
  size_t bigEndian(size_t width) {
    size_t size = 0;
    for (const char byte : take_(width)) size = size << 8 | static_cast<uint8_t>(byte);
    if (size > kLargestSequenceEntry)
      throw SqlError("it is damaged, or larger than {} MB", kLargestSequenceEntry >> 20);
    return size;
  }

  Take take_;
};

auto sizesIn(SyncedInput& input) {
  return SizeReader([&input](size_t size) { return input.take(size); });
}

auto sizesIn(ByteReader& input) {
  return SizeReader([&input](size_t size) { return input.readBytes(size); });
}

std::string_view takeSized(SyncedInput& input) { return input.take(sizesIn(input).variable()); }

}  // namespace

SequenceFile::SequenceFile(FileSystem& files, const FileInfo& file) : file_(files.openListed(file)) {
  try {
    if (file_->size() > 0) readHeader();
  } catch (const SqlError& error) {
    throw SqlError("cannot read the SequenceFile `{}`: {}", file.path, error.what()).withHint(error.hint());
  }
}

void SequenceFile::readHeader() {
  SyncedInput input(*file_, 0, kUsualSequenceHeader);
  if (input.peek(kSequenceFileSignature.size()) != kSequenceFileSignature) {
    throw SqlError("it does not start as one of version 6 does, which every Hadoop has written since 2007");
  }
  input.take(kSequenceFileSignature.size());
  takeSized(input);  // The class of the keys.
  const std::string_view valueClass = takeSized(input);
  hasTextValues_ = valueClass == "org.apache.hadoop.io.Text";
  if (!hasTextValues_ && valueClass != "org.apache.hadoop.io.BytesWritable") {
    throw SqlError("its values are of the class {}, and only Text and BytesWritable are supported",
                   excerptOf(valueClass));
  }
  const bool isCompressed = input.take(1).front() != 0;
  hasBlocks_ = input.take(1).front() != 0;
  if (isCompressed) codec_ = codecNamed(takeSized(input));
  // Metadata, as keys and values.
  for (size_t left = 2 * sizesIn(input).fixed(); left > 0; --left) takeSized(input);
  syncMarker_ = std::string(kSyncEscape).append(input.take(kSyncMarkerSize));
  headerSize_ = input.position();
}

SequenceReader::SequenceReader(const SequenceFile& file, TextChunk start, uint64_t end, const LineOptions& options)
    : file_(file),
      options_(options),
      start_(std::move(start)),
      end_(end),
      input_(file.file(), std::max(start_.offset, file.headerSize_), end + kUsualSequenceOverhang),
      isAtEnd_(start_.offset > 0 && !input_.seekTo(file.syncMarker_, end)) {
  if (!options.encoding.empty() && options.encoding != kUtf8) {
    transcoder_ = std::make_unique<Transcoder>(options.encoding, kUtf8);
  }
}

std::optional<TextChunk> SequenceReader::next() {
  TextChunk chunk = start_;
  chunk.offset = input_.position();
  while (text_.size() < options_.chunkSize && !isAtEnd_) {
    const uint64_t position = input_.position();
    try {
      isAtEnd_ = !skipSyncMarkers();
      if (isAtEnd_) break;
      if (file_.hasBlocks_) {
        readBlock();
      } else {
        readRecord();
      }
    } catch (const SqlError& error) {
      throw SqlError("cannot read the {} at byte {} of the SequenceFile `{}`: {}",
                     file_.hasBlocks_ ? "block" : "record", position, file_.file().path(), error.what());
    }
  }
  if (text_.empty()) return std::nullopt;
  chunk.text = Buffer::copyOf(text_);
  chunk.innerLineFeeds = std::exchange(innerLineFeeds_, {});
  text_.clear();
  lineFeedCount_ = 0;
  start_.startsFile = false;
  return chunk;
}

/// False at the end of the file, or at a marker of the next range.
bool SequenceReader::skipSyncMarkers() {
  while (input_.peek(kSyncEscape.size()) == kSyncEscape) {
    const bool isOfNextRange = input_.position() >= end_;
    // It is checked even then, since the next range would search past a damaged one.
    if (input_.take(file_.syncMarker_.size()) != file_.syncMarker_) throw SqlError("its sync marker is damaged");
    if (isOfNextRange) return false;
  }
  return !input_.atEnd();
}

void SequenceReader::readRecord() {
  const size_t size = sizesIn(input_).fixed();
  const size_t keySize = sizesIn(input_).fixed();
  if (keySize > size) throw SqlError("it is damaged: its key is larger than itself");
  const std::string_view value = input_.take(size).substr(keySize);
  if (file_.codec_.isNone()) {
    addValue(value);
  } else {
    addValue(decompressStream(value, file_.codec_, kLargestSequenceEntry).view());
  }
}

/// A count, then four parts that are each compressed: the sizes of the keys, the keys, and the same for the values.
void SequenceReader::readBlock() {
  const size_t count = sizesIn(input_).variable();
  takeSized(input_);
  takeSized(input_);
  const Buffer sizeBytes = decompressStream(takeSized(input_), file_.codec_, kLargestSequenceEntry);
  const Buffer valueBytes = decompressStream(takeSized(input_), file_.codec_, kLargestSequenceEntry);
  ByteReader sizes(sizeBytes.view());
  ByteReader values(valueBytes.view());
  for (size_t record = 0; record < count; ++record) addValue(values.readBytes(sizesIn(sizes).variable()));
  if (!sizes.atEnd() || !values.atEnd()) throw SqlError("it is damaged: it holds more than its records");
}

void SequenceReader::addValue(std::string_view serialized) {
  ByteReader input(serialized);
  const size_t size = file_.hasTextValues_ ? sizesIn(input).variable() : sizesIn(input).fixed();
  if (size != input.rest().size()) throw SqlError("it is damaged: a value has two sizes");
  const size_t start = text_.size();
  if (transcoder_) {
    for (std::string_view rest = input.rest(); !(rest = transcoder_->convertAll(rest, text_)).empty();) {
      text_ += skipInvalidUnit(rest, options_.encoding);
    }
  } else {
    text_ += input.rest();
  }
  for (size_t at = text_.find('\n', start); at != std::string::npos; at = text_.find('\n', at + 1)) {
    innerLineFeeds_.push_back(lineFeedCount_++);
  }
  text_ += '\n';
  ++lineFeedCount_;
}

}  // namespace osmia::engine

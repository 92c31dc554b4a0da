#include "storage/formats/text/chunk_reader.h"

#include <algorithm>
#include <array>

#include "core/base/ascii.h"
#include "core/base/error.h"
#include "core/text/encoding.h"
#include "storage/formats/file_signature.h"
#include "storage/formats/text/invalid_bytes.h"
#include "storage/formats/text/line_ends.h"

namespace osmia::engine {
namespace {

/// The least that a ByteStream can be asked for.
constexpr size_t kSmallestRead = 16;

/// The size of the first line with its end, or 0 if it does not end. A CR in the last byte may yet be half of a CRLF.
size_t measureFirstLine(std::string_view text) {
  const size_t end = std::ranges::find_if(text, isLineEnd) - text.begin();
  if (end == text.size() || (text[end] == '\r' && end + 1 == text.size())) return 0;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

/// All up to the end of the last line that ends.
std::string_view wholeLines(std::string_view text) {
  while (!text.empty() && !isLineEnd(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view withoutFooter(std::string_view text, size_t lines) {
  if (lines == 0) return text;
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  text = wholeLines(text);
  for (size_t line = 1; line < lines && !text.empty(); ++line) {
    text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
    text = wholeLines(text);
  }
  return text;
}

/// Counts the line ends of a text that comes in pieces.
struct LineCounter {
  uint64_t count = 0;
  bool followsReturn = false;

  void add(std::string_view piece) {
    if (piece.empty()) return;
    count += countLineEnds(piece) - (followsReturn && piece.front() == '\n' ? 1 : 0);
    followsReturn = piece.back() == '\r';
  }
};

class TranscodingStream final : public ByteStream {
 public:
  TranscodingStream(std::unique_ptr<ByteStream> source, std::string path, std::string encoding,
                    const LineOptions& options)
      : source_(std::move(source)), path_(std::move(path)), encoding_(std::move(encoding)), options_(options) {}

  size_t read(char* out, size_t capacity) override {
    while (true) {
      const Transcoder::Result result = transcoder_.convert(input_, out, capacity);
      lines_.add({out, result.written});
      if (result.written > 0) return result.written;
      if (!result.isInvalid && readMore()) continue;
      if (input_.empty()) return 0;
      if (options_.replacesInvalidBytes) {
        *out = skipInvalidUnit(input_, encoding_);
        return 1;
      }
      throw SqlError("line {} of `{}` is not valid in the encoding {}", lines_.count + 1, path_, encoding_)
          .withHint(options_.invalidTextHint());
    }
  }

  uint64_t filePosition() const override { return source_->filePosition(); }

 private:
  /// Keeps the start of a character that the last read cut in two.
  bool readMore() {
    std::ranges::copy(input_, buffer_.data());
    const size_t count = source_->read(buffer_.data() + input_.size(), buffer_.size() - input_.size());
    input_ = {buffer_.data(), input_.size() + count};
    return count > 0;
  }

  std::unique_ptr<ByteStream> source_;
  std::string path_;
  std::string encoding_;
  const LineOptions& options_;
  Transcoder transcoder_{encoding_, kUtf8};
  Buffer buffer_{size_t{64} << 10};
  std::string_view input_;
  LineCounter lines_;
};

/// Latin letters in UTF-16 are valid UTF-8 too, so no other check would stop them.
bool hasZeroInEveryPair(std::string_view text) {
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    if ((text[at] == 0) == (text[at + 1] == 0)) return false;
  }
  return text.size() >= 8;
}

}  // namespace

TextPlace TextChunk::placeOf(const char* byte) const {
  const auto lineFeeds = static_cast<size_t>(std::count(text.data<const char>(), byte, '\n'));
  const size_t lines = lineFeeds - (std::ranges::lower_bound(innerLineFeeds, lineFeeds) - innerLineFeeds.begin());
  return {.file = file, .chunkOffset = offset, .linesIntoChunk = lines};
}

TextFile::TextFile(FileSystem& files, const FileInfo& file, const LineOptions& options)
    : codec_(codecOfFile(file.path)), file_(files.openListed(file)), options_(options) {
  const std::string& path = file.path;
  std::array<char, std::max(kSmallestRead, kSignatureSize)> bytes{};
  const std::string_view start(bytes.data(), openStream(*file_, codec_)->read(bytes.data(), bytes.size()));
  if (const std::optional<BinaryContainer> binary = recognizeContainer(start, *file_)) {
    throw SqlError("`{}` is {}, not text", path, binary->description)
        .withHint(fmt::format("Declare its table STORED AS {}.", binary->storedAs));
  }
  const TextEncoding encoding = chooseEncoding(start, options.encoding, path);
  if (options.encoding.empty() && encoding.markSize == 0 && hasZeroInEveryPair(start)) {
    throw SqlError("`{}` has a zero in every other byte, as text in the encoding UTF-16{} has", path,
                   start.front() == 0 ? "BE" : "LE")
        .withHint(options.encodingHint);
  }
  encoding_ = encoding.name;
}

bool TextFile::isPlain() const { return codec_.isNone() && encoding_ == kUtf8; }

std::unique_ptr<ByteStream> TextFile::openText() const {
  std::unique_ptr<ByteStream> bytes = openStream(*file_, codec_);
  if (encoding_ == kUtf8) return bytes;
  return std::make_unique<TranscodingStream>(std::move(bytes), file_->path(), encoding_, options_);
}

uint64_t TextFile::countLines(uint64_t size) const {
  const std::unique_ptr<ByteStream> text = openText();
  const Buffer piece(size_t{64} << 10);
  LineCounter lines;
  while (size > 0) {
    const size_t count = std::min<uint64_t>(size, text->read(piece.data(), piece.size()));
    if (count == 0) break;
    lines.add({piece.data(), count});
    size -= count;
  }
  return lines.count;
}

std::optional<uint64_t> findLineAfter(const File& file, uint64_t position, uint64_t limit) {
  constexpr size_t kWindowSize = 8192;
  // With one byte more, which may be the LF of a CRLF.
  std::array<char, kWindowSize + 1> window;
  for (const uint64_t size = file.size(); position < std::min(limit, size); position += kWindowSize) {
    const std::string_view text(window.data(), std::min<uint64_t>(window.size(), size - position));
    file.read(position, text.size(), window.data());
    const std::string_view searched = text.substr(0, std::min<uint64_t>(kWindowSize, limit - position));
    const size_t end = std::ranges::find_if(searched, isLineEnd) - searched.begin();
    if (end < searched.size()) return position + end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return std::nullopt;
}

ChunkReader::ChunkReader(std::unique_ptr<ByteStream> stream, TextChunk start, const LineOptions& options,
                         size_t longestRecord)
    : stream_(std::move(stream)), options_(options), longestRecord_(longestRecord), pending_(std::move(start)) {
  if (pending_.offset > 0) return;
  readMore();
  if (pending_.text.view().starts_with(kUtf8ByteOrderMark)) drop(kUtf8ByteOrderMark.size());
  skipHeader();
}

void ChunkReader::readMore() {
  Buffer& text = pending_.text;
  size_t size = text.size();
  if (size >= longestRecord_) throw RecordTooLong{{.file = pending_.file, .chunkOffset = pending_.offset}};
  const size_t target = std::min(size + std::max({size, options_.chunkSize, kSmallestRead}), longestRecord_);
  text.reallocate(target + kSmallestRead, size);
  while (size < target && !isAtEnd_) {
    const size_t count = stream_->read(text.data() + size, text.size() - size);
    size += count;
    isAtEnd_ = count == 0;
  }
  // Strings keep their chunk alive, so a small file must not hold on to a large buffer.
  text = size < target / 4 ? Buffer::copyOf({text.data(), size}) : text.slice(0, size);
}

void ChunkReader::drop(size_t size) {
  pending_.text = pending_.text.slice(size, pending_.text.size() - size);
  pending_.offset += size;
}

void ChunkReader::skipHeader() {
  bool needsText = options_.headerHasText && options_.headerLines > 0;
  for (size_t skipped = 0; skipped < options_.headerLines || needsText;) {
    const std::string_view text = pending_.text.view();
    if (const size_t size = measureFirstLine(text); size > 0) {
      needsText = needsText && trimSpaces(text.substr(0, size)).empty();
      drop(size);
      ++skipped;
    } else if (isAtEnd_) {
      return drop(text.size());
    } else {
      readMore();
    }
  }
}

size_t ChunkReader::measureChunk() const {
  std::string_view text = pending_.text.view();
  if (isAtEnd_) return withoutFooter(text, options_.footerLines).size();
  if (options_.keepsFilesWhole) return 0;
  if (text.ends_with('\r')) text.remove_suffix(1);
  // Any of the last lines may turn out to be the footer.
  text = withoutFooter(wholeLines(text), options_.footerLines);
  if (!pending_.dialect || text.empty()) return text.size();
  return measureQuotedRecords(text, pending_.startsFile, *pending_.dialect);
}

std::optional<TextChunk> ChunkReader::next() {
  size_t size = measureChunk();
  while (size == 0 && !isAtEnd_) {
    readMore();
    size = measureChunk();
  }
  if (size == 0) return std::nullopt;
  Buffer text = pending_.text.slice(0, size);
  if (!isLineEnd(text.view().back())) {
    // Only the last line of a file can lack its end, and the buffer's padding has room for one.
    text.data()[size] = '\n';
    text = text.slice(0, size + 1);
  }
  if (pending_.startsFile && pending_.dialect && pending_.dialect->hasHeader) {
    pending_.header = Buffer::copyOf(findHeader(text.view(), *pending_.dialect));
    normalizeLineEnds(pending_.header, {});
  }
  TextChunk chunk = pending_;
  chunk.text = std::move(text);
  drop(size);
  pending_.startsFile = false;
  // Another thread may rewrite the chunk's line ends and read past its end, so the rest moves out of its way.
  pending_.text = isAtEnd_ ? Buffer() : Buffer::copyOf(pending_.text.view());
  return chunk;
}

}  // namespace osmia::engine

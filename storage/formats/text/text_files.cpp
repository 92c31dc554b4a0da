#include "storage/formats/text/text_files.h"

#include <algorithm>
#include <utility>

#include "core/runtime/memory_pool.h"
#include "core/runtime/scheduler.h"
#include "core/text/encoding.h"
#include "storage/formats/text/byte_separators.h"
#include "storage/formats/text/chunk_reader.h"
#include "storage/formats/text/invalid_bytes.h"
#include "storage/formats/text/line_ends.h"

namespace osmia::engine {
namespace {

constexpr size_t kLongestRecord = size_t{1} << 30;

}  // namespace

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
  for (const FileInfo& file : files_) totalBytes_ += file.size;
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

void TextFiles::reportProgress(uint64_t bytes) const {
  if (purpose_ == Purpose::Scan) context_.finishWork(bytes);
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

void TextFiles::forEachChunk(const std::function<void(const TextChunk&)>& visit) {
  std::mutex mutex;  // Guards nextPart().
  const auto takePart = [&] {
    const std::lock_guard lock(mutex);
    return nextPart();
  };
  std::function<void(TextPart&)> read;
  TaskGroup group(context_.scheduler(), "read text");
  read = [&](TextPart& part) {
    context_.memory().noteProgress();
    if (const std::shared_ptr<TextPart> rest = part.splitOffRest()) {
      group.spawn([&read, rest] {
        read(*rest);
        return false;
      });
    }
    while (const std::optional<TextChunk> chunk = part.next()) visit(*chunk);
  };
  const auto readNextPart = [&] {
    const std::unique_ptr<TextPart> part = takePart();
    if (part) read(*part);
    return part != nullptr;
  };
  if (files_.size() == 1 && isSmall(0)) {
    readNextPart();
  } else {
    group.spawn(readNextPart, context_.threadCount());
  }
  group.wait();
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

}  // namespace osmia::engine

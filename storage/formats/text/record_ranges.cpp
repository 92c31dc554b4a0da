#include "storage/formats/text/record_ranges.h"

#include <algorithm>

#include "core/base/check.h"

namespace osmia::engine {
namespace {

/// How much is read at a time to look for a line's end or a quote.
constexpr size_t kProbeSize = size_t{32} << 10;

}  // namespace

RecordRanges::RecordRanges(const File& file, const TextChunk& start, uint64_t blockSize, size_t count,
                           size_t longestRecord)
    : file_(file),
      fileSize_(file.size()),
      fileNumber_(start.file),
      firstRecord_(std::min(start.offset, fileSize_)),
      quoting_(start.dialect && start.dialect->quote ? start.dialect : nullptr),
      blockSize_(blockSize),
      longestRecord_(longestRecord),
      lineOptions_{.chunkSize = std::min<uint64_t>(kProbeSize, blockSize)},
      blocks_(count) {
  OSMIA_CHECK(count > 0);
  // A reader at offset 0 would skip a byte order mark, and leave the positions within its lines in doubt.
  OSMIA_CHECK(!quoting_ || firstRecord_ > 0 || fileSize_ == 0);
  blocks_.front().startsInsideQuotes = 0;
}

ByteRange RecordRanges::bytesAround(size_t index) const {
  return {cut(index), cut(index + 1) - cut(index) + kProbeSize};
}

ByteRange RecordRanges::find(size_t index, const File& bytes) const {
  // Before this thread waits for the effects of earlier blocks, it sees to the one that later threads will wait for.
  if (quoting_ && index + 1 < blocks_.size()) effectOf(index);
  const std::optional<uint64_t> begin = findFirstRecord(index, bytes);
  if (!begin) return {};
  std::optional<uint64_t> end;
  for (size_t later = index + 1; !end && later < blocks_.size(); ++later) end = findFirstRecord(later, bytes);
  return {*begin, end.value_or(fileSize_) - *begin};
}

uint64_t RecordRanges::cut(size_t index) const {
  return index == blocks_.size() ? fileSize_ : std::min(firstRecord_ + index * blockSize_, fileSize_);
}

/// Nothing if the block is empty. The search stops at the next cut, or each block within one long line would read to
/// its end.
std::optional<uint64_t> RecordRanges::findFirstLine(size_t index, const File& bytes) const {
  if (index == 0) return firstRecord_;
  return findLineAfter(bytes, cut(index), cut(index + 1));
}

uint64_t RecordRanges::findEndOfBlock(size_t index, const File& bytes) const {
  return findLineAfter(bytes, cut(index + 1), fileSize_).value_or(fileSize_);
}

std::optional<uint64_t> RecordRanges::findFirstRecord(size_t index, const File& bytes) const {
  const std::optional<uint64_t> firstLine = findFirstLine(index, bytes);
  if (!firstLine || !quoting_ || !startsInsideQuotes(index)) return firstLine;
  ChunkReader reader = readLines(*firstLine, findEndOfBlock(index, bytes));
  while (const std::optional<TextChunk> lines = reader.next()) {
    if (const std::optional<size_t> lineEnd = findEndOfOpenRecord(lines->text.view(), *quoting_))
      return findLineAfter(bytes, lines->offset + *lineEnd, fileSize_);
  }
  return std::nullopt;
}

bool RecordRanges::startsInsideQuotes(size_t index) const {
  // Back to a block whose start is known, or does not matter to its end. Then forward again.
  size_t block = index;
  while (blocks_[block].startsInsideQuotes < 0) {
    const Effect& effect = effectOf(--block);
    if (effect.ifStartsInside == effect.ifStartsOutside) break;
  }
  bool isInside = blocks_[block].startsInsideQuotes == 1;
  for (; block < index; ++block) {
    isInside = isInside ? effectOf(block).ifStartsInside : effectOf(block).ifStartsOutside;
    blocks_[block + 1].startsInsideQuotes = isInside ? 1 : 0;
  }
  return isInside;
}

const RecordRanges::Effect& RecordRanges::effectOf(size_t index) const {
  return blocks_[index].effect.get([&] { return findEffect(index); });
}

RecordRanges::Effect RecordRanges::findEffect(size_t index) const {
  const std::optional<uint64_t> begin = findFirstLine(index, file_);
  if (!begin) return {};
  const uint64_t end = findEndOfBlock(index, file_);
  const auto follow = [&](uint64_t from) {
    Effect effect;
    ChunkReader reader = readLines(from, end);
    while (const std::optional<TextChunk> chunk = reader.next()) {
      const std::string_view lines = chunk->text.view();
      effect = {.ifStartsOutside = endsInsideQuotes(lines, effect.ifStartsOutside, *quoting_),
                .ifStartsInside = endsInsideQuotes(lines, effect.ifStartsInside, *quoting_)};
    }
    return effect;
  };
  const uint64_t tailSize = std::min<uint64_t>(kProbeSize, (end - *begin) / 2);
  const Effect ofTail = follow(findLineAfter(file_, end - tailSize, end).value_or(end));
  return ofTail.ifStartsInside == ofTail.ifStartsOutside ? ofTail : follow(*begin);
}

ChunkReader RecordRanges::readLines(uint64_t begin, uint64_t end) const {
  OSMIA_CHECK(begin <= end);
  return {openRange(file_, begin, end), {.file = fileNumber_, .offset = begin}, lineOptions_, longestRecord_};
}

}  // namespace osmia::engine

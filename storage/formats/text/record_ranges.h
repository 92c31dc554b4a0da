#pragma once

#include <vector>

#include "core/base/once.h"
#include "core/io/fetched_file.h"
#include "storage/formats/text/chunk_reader.h"

namespace osmia::engine {

/// Cuts a plain text file into ranges of whole records, each of which is found without reading the file from its start.
/// Thread-safe.
///
/// The file is first cut at equal distances, and each cut moves on to the start of the next line. The lines between two
/// cuts are a block. A range has the records that start in its block.
///
/// Where a quoted cell may hold line ends, a block may start within a record. Whether it does follows from what each
/// earlier block does to the state "inside quotes". That effect depends on the block alone, so threads find the effects
/// of their blocks at once, and combining them reads nothing. A block's last few lines mostly settle the state whatever
/// it was before, and then no more of it is read.
class RecordRanges {
 public:
  /// `start` is where the first record begins, with the file's dialect if it has one. The last of the `count` blocks
  /// reaches to the end of the file. `file` outlives this object.
  RecordRanges(const File& file, const TextChunk& start, uint64_t blockSize, size_t count, size_t longestRecord);

  /// The bytes that finding and reading a range will need, unless its lines are long or quoted.
  ByteRange bytesAround(size_t index) const;
  /// Empty if no record starts in the block. `bytes` stands for the file, and may have a part of it at hand.
  ByteRange find(size_t index, const File& bytes) const;

 private:
  /// Whether a block ends inside quotes.
  struct Effect {
    bool ifStartsOutside = false;
    bool ifStartsInside = true;
  };
  struct Block {
    Once<Effect> effect;
    /// Remembered so that no thread goes back far: 1 or 0, or -1 while it is not known.
    mutable std::atomic<int8_t> startsInsideQuotes = -1;
  };

  uint64_t cut(size_t index) const;
  std::optional<uint64_t> findFirstLine(size_t index, const File& bytes) const;
  uint64_t findEndOfBlock(size_t index, const File& bytes) const;
  std::optional<uint64_t> findFirstRecord(size_t index, const File& bytes) const;
  bool startsInsideQuotes(size_t index) const;
  const Effect& effectOf(size_t index) const;
  Effect findEffect(size_t index) const;
  ChunkReader readLines(uint64_t begin, uint64_t end) const;

  const File& file_;
  uint64_t fileSize_;
  size_t fileNumber_;
  uint64_t firstRecord_;
  /// Null unless it has a quote.
  std::shared_ptr<const Dialect> quoting_;
  uint64_t blockSize_;
  size_t longestRecord_;
  LineOptions lineOptions_;
  std::vector<Block> blocks_;
};

}  // namespace osmia::engine

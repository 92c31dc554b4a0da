#pragma once

#include "core/io/fetched_file.h"
#include "core/runtime/statement_context.h"
#include "core/scan/morsel.h"

// The scan that all formats share whose files consist of parts that can be read on their own: Parquet's row groups,
// ORC's stripes, and the blocks between Avro's and SequenceFile's sync markers.

namespace osmia::engine {

/// One file, opened for one scan: its header or footer is read, and its columns are matched with the table's. Any
/// number of threads use it at once.
class SplittableFile {
 public:
  virtual ~SplittableFile() = default;

  virtual const File& file() const = 0;

  /// Where its parts begin, in ascending order. Each only has to lie somewhere in the file, as it serves to deal the
  /// parts out.
  virtual std::span<const uint64_t> partOffsets() const = 0;

  /// False if statistics show that no row of the part passes the scan's filter, which may narrow as the scan goes on.
  virtual bool mayMatch(size_t /*part*/) const { return true; }

  /// The bytes that reading the part will need. Those of a remote file are fetched ahead, and together.
  virtual std::vector<ByteRange> rangesOf(size_t part) const = 0;

  /// `bytes` stands for file(), and has those ranges at hand. Both it and this object outlive the morsel.
  virtual std::unique_ptr<Morsel> read(size_t part, const File& bytes) const = 0;
};

/// Runs on whichever thread first needs the file. It is never called for an empty one.
using OpenSplittableFile = std::function<std::unique_ptr<SplittableFile>(const FileInfo&)>;

/// Cuts the files into splits, which are ranges of bytes and cost nothing to make. The thread that gets a split opens
/// its file, unless another has, and reads the parts that begin in it. Progress is reported in bytes.
std::unique_ptr<MorselSource> scanSplits(std::vector<FileInfo> files, OpenSplittableFile open,
                                         const StatementContext& context);

}  // namespace osmia::engine

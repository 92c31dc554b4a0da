#pragma once

#include "storage/formats/orc/options.h"
#include "storage/formats/orc/summary.h"
#include "storage/formats/orc/times.h"

namespace osmia::engine::orc {

/// Where in a sequence each row group begins, and then where the last one ends.
using GroupStarts = std::vector<size_t>;

/// What one column of a file has in a stripe, without its children.
struct ColumnValues {
  const FileColumn* column = nullptr;
  /// A byte for each row that is 0 for NULL; empty if none is.
  PodArray<uint8_t> isPresent = {};
  GroupStarts rowStarts = {};
  /// Those that are not NULL, in any encoding. For a list they are its lengths, as BIGINT, and a struct has none.
  VectorPtr values = nullptr;
  GroupStarts valueStarts = {};
};

struct EncodedColumn {
  std::vector<std::pair<StreamKind, CompressedStream>> streams;
  MessageWriter encoding;
  MessageWriter rowIndex;
  Summary summary;
};

/// For a date or timestamp that the file has no way to hold.
[[noreturn]] void failAsUnwritable(const FileColumn& column, const Value& time, const WriteOptions& options);

/// Every timestamp is one that `timestamps` can encode.
EncodedColumn encodeColumn(const ColumnValues& column, const TimestampCoding& timestamps, const WriteOptions& options);

}  // namespace osmia::engine::orc

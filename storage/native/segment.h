#pragma once

#include <memory>

#include "storage/formats/file_format.h"
#include "storage/native/block_cache.h"
#include "storage/native/distinct_sketch.h"

// A segment is an immutable file of row groups in Osmia's own columnar format; docs/internals/segment-format.md has the
// bytes.

namespace osmia::engine {

/// A column by its id, which stays the same when the column is renamed or moved.
struct StoredColumn {
  uint32_t id = 0;
  Type type;
};

/// What the planner wants to know about a column without opening a file.
struct ColumnSummary {
  ColumnBounds bounds;
  DistinctSketch distinct;
};

/// Each chunk given to encode() becomes one row group, numbered in the order of the Appends.
class SegmentWriter : public RowWriter {
 public:
  /// `file` is empty, and outlives the writer; the caller syncs it.
  static std::unique_ptr<SegmentWriter> create(File& file, std::vector<StoredColumn> columns,
                                               const StatementContext& context);

  /// For each column, over all row groups. Valid after finish().
  virtual const std::vector<ColumnSummary>& summaries() const = 0;
};

/// A segment's footer, read and verified. It keeps no file open. Thread-safe.
class Segment {
 public:
  /// Any damage, here or in a later read, is an error that names the file. No other file ever has the same path.
  static std::shared_ptr<const Segment> open(FileSystem& files, const std::string& path, BlockCache& cache);

  virtual ~Segment() = default;

  virtual size_t rowGroupCount() const = 0;
  virtual size_t rowCount(size_t rowGroup) const = 0;

  /// The type that the column was written with, or nothing if the segment has no such column.
  virtual std::optional<Type> typeOf(uint32_t columnId) const = 0;

  /// The column exists.
  virtual ColumnBounds bounds(size_t rowGroup, uint32_t columnId) const = 0;

  /// Reads columns that exist. No I/O happens before a column is asked for, and a batch costs nothing for the columns
  /// that are not. Strings that were stored as a dictionary come as one, with the same base for every batch.
  /// `fieldUses` are for the first so many columns.
  virtual std::unique_ptr<Morsel> read(size_t rowGroup, std::vector<uint32_t> columnIds,
                                       std::vector<FieldUse> fieldUses = {}) const = 0;
};

}  // namespace osmia::engine

#pragma once

#include "executor/sort/sorted_rows.h"
#include "executor/window/window_shape.h"

namespace osmia::engine {

/// A row's place among all sorted rows of a window, whichever chunk it is in.
using RowNumber = int64_t;

/// For each row of a chunk, some rows that it belongs to or looks at: from begins[row] to just before ends[row]. Both
/// only ever rise from one row to the next.
struct RowRanges {
  PodArray<RowNumber> begins;
  PodArray<RowNumber> ends;
};

/// How far the runs of equal keys at a chunk's two ends reach. A run is a partition, or the peers of a row.
struct RunReach {
  RowNumber beginOfFirst;
  RowNumber endOfLast;
};

/// What a chunk cannot tell from its own rows.
struct ChunkSurroundings {
  RunReach partitions;
  RunReach peers;
  int64_t firstDenseRank = 1;
};

/// A chunk of a window's sorted rows, for one thread. What the functions ask about it is worked out on first use.
class WindowChunk {
 public:
  WindowChunk(const WindowShape& shape, const SortedRows& rows, size_t index, const ChunkSurroundings& surroundings);

  size_t index() const { return index_; }
  size_t size() const { return rows_.size(); }
  RowNumber begin() const { return begin_; }
  RowNumber end() const { return begin_ + static_cast<RowNumber>(size()); }
  bool holds(RowNumber row) const { return row >= begin() && row < end(); }
  int64_t firstDenseRank() const { return surroundings_.firstDenseRank; }
  const SortedChunk& rows() const { return rows_; }

  /// Flat, and kept.
  const VectorPtr& column(size_t position);
  /// Without gathering the rest of the column.
  VectorPtr column(size_t position, size_t first, size_t count) const;

  /// A byte for each row, which is 1 if it begins a partition, or a group of peers. That of the first row is 0.
  const PodArray<uint8_t>& partitionStarts();
  const PodArray<uint8_t>& peerStarts();
  const RowRanges& partitions();
  /// The rows of the partition that tie with each row.
  const RowRanges& peers();

 private:
  void markChanges(size_t position, PodArray<uint8_t>& starts);
  RowRanges runsOf(const PodArray<uint8_t>& starts, RunReach reach) const;

  const WindowShape& shape_;
  size_t index_;
  RowNumber begin_;
  SortedChunk rows_;
  ChunkSurroundings surroundings_;

  std::vector<VectorPtr> columns_;
  std::optional<PodArray<uint8_t>> partitionStarts_;
  std::optional<PodArray<uint8_t>> peerStarts_;
  std::optional<RowRanges> partitions_;
  std::optional<RowRanges> peers_;
};

}  // namespace osmia::engine

#pragma once

#include <algorithm>

#include "executor/sort/row_order.h"
#include "executor/spill/row_store.h"

namespace osmia::engine {

/// Some neighbouring rows of a sorted whole. Its values are gathered only when they are asked for.
class SortedChunk {
 public:
  /// Rows that are in order as they are.
  explicit SortedChunk(Batch rows) : rows_(std::move(rows)), size_(rows_.rowCount) {}
  /// The rows that `order` names, which outlives this.
  SortedChunk(Batch rows, Rows order) : rows_(std::move(rows)), order_(order), size_(order.size()) {}

  size_t size() const { return size_; }
  VectorPtr column(size_t position, size_t begin, size_t count) const;
  VectorPtr gather(size_t position, Rows rows) const;
  /// For a look at single rows: the column as it is stored, and where a row lies in it.
  const VectorPtr& storedColumn(size_t position) const { return rows_.columns[position]; }
  size_t storedRow(size_t row) const { return order_ ? (*order_)[row] : row; }

  /// Pushes these columns of the first `count` rows.
  void push(const std::vector<size_t>& positions, size_t count, Consumer& out) const;

 private:
  Batch rows_;
  std::optional<Rows> order_;
  size_t size_;
};

/// Sorted rows in chunks, which any number of threads can read in any order. They are either in memory as they came,
/// with their order beside them, or in order in a store, which may have spilled.
class SortedRows {
 public:
  SortedRows(Batch rows, Selection order, size_t rowsPerChunk, MemoryReservation memory);
  explicit SortedRows(RowStore rows);

  size_t chunkCount() const { return chunkBegins_.size() - 1; }
  /// The number of a chunk's first row among all. For chunkCount(), the number of rows.
  int64_t beginOf(size_t chunk) const { return chunkBegins_[chunk]; }
  size_t chunkOf(int64_t row) const { return std::ranges::upper_bound(chunkBegins_, row) - chunkBegins_.begin() - 1; }
  SortedChunk chunk(size_t index) const;

 private:
  std::vector<int64_t> chunkBegins_{0};
  Batch rows_;
  Selection order_;
  std::optional<MemoryReservation> memory_;
  std::optional<RowStore> store_;
};

/// Pushes these columns of the first `limit` rows. `rows` outlives the source.
Source scanSortedRows(const SortedRows& rows, std::vector<size_t> positions, int64_t limit = INT64_MAX);

}  // namespace osmia::engine

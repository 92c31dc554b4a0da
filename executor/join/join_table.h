#pragma once

#include <atomic>

#include "core/runtime/memory_pool.h"
#include "executor/join/join_index.h"
#include "executor/join/join_shape.h"

namespace osmia::engine {

/// A join's right side, or a part of it, in memory. Any number of threads probe it at once.
class JoinTable {
 public:
  /// The most memory that a table of such rows takes while it is built.
  static size_t bytesToBuild(size_t rowCount, size_t bytes) { return bytes + rowCount * JoinIndex::kBytesPerRow; }

  /// From the chunks of a RowStore. The shape outlives it.
  JoinTable(const JoinShape& shape, std::vector<Batch> chunks, const StatementContext& context);

  const JoinShape& shape() const { return shape_; }
  const JoinIndex& index() const { return index_; }
  size_t rowCount() const { return index_.end(); }
  VectorPtr column(size_t column) const;
  /// A column's values for some rows, among which index().end() gives NULL if the join pads.
  VectorPtr gather(size_t column, Rows rows) const;

  /// Does nothing unless the join tracks the matches of right rows.
  void markMatched(Rows rows);
  // For a join that does. A chain is known by its first row, and is matched once all of its rows are.
  bool isMatched(uint32_t row) const { return markOf(row).load(std::memory_order_relaxed) != Mark::None; }
  bool isChainMatched(uint32_t first) const { return markOf(first).load(std::memory_order_relaxed) == Mark::Chain; }
  void markChainMatched(uint32_t first) { markOf(first).store(Mark::Chain, std::memory_order_relaxed); }

  /// Once all left rows have been probed: the right rows without a match or, for RightSemi, with one.
  size_t lastTaskCount() const;
  void pushLastRows(size_t task, Consumer& out) const;

 private:
  enum class Mark : uint8_t { None, Row, Chain };
  std::atomic_ref<Mark> markOf(uint32_t row) const { return std::atomic_ref(marks_[row]); }

  const JoinShape& shape_;
  MemoryReservation memory_;
  /// If the join pads, the columns have one more row than the batch says, which is all NULL.
  Batch rows_;
  JoinIndex index_;
  PodArray<Mark> marks_;
};

}  // namespace osmia::engine

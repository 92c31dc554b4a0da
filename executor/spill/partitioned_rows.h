#pragma once

#include "executor/spill/row_store.h"

namespace osmia::engine {

/// Rows spread over partitions by the hash of their first columns, so that equal keys meet in one partition, which is
/// small enough for the cache or, once spilled, for memory. All workers may add at once.
class PartitionedRows {
 public:
  /// Each depth uses other bits of the hash, so a partition that is too large can be spread again one deeper.
  static constexpr unsigned kDeepest = 3;

  PartitionedRows(std::vector<Type> types, size_t keyCount, const StatementContext& context, unsigned depth = 0);

  size_t partitionCount() const { return size_t{1} << bits_; }

  void add(size_t worker, const Batch& batch);

  /// After the last add, removes and returns one partition's rows. Threads may take different ones at once.
  RowStore take(size_t partition);

  /// Spreads rows that were taken from here over new partitions, one deeper.
  PartitionedRows spread(RowStore& rows) const;
  /// Whether spreading the rows is called for before they are all held in memory.
  bool isTooLarge(const RowStore& rows) const;

  /// Calls `process` with a partition's rows or, if they are too large, with each part of them.
  void forEachPart(size_t partition, const std::function<void(RowStore&)>& process);

 private:
  std::vector<Type> types_;
  size_t keyCount_;
  const StatementContext& context_;
  unsigned depth_;
  unsigned bits_;
  size_t chunkBytes_;
  std::shared_ptr<SpillFile> file_;
  std::vector<std::vector<RowStore>> storesOfWorker_;
};

}  // namespace osmia::engine

#pragma once

#include "executor/spill/row_store.h"

namespace osmia::engine {

/// Radix partitioning: which bits of the hash of a row's keys choose its partition. Rows that are partitioned in the
/// same way have equal keys in the same partition.
struct Partitioning {
  /// The keys are the first columns.
  size_t keyCount;
  /// The top bits that earlier rounds have used, and the next ones, which this round uses.
  unsigned usedBits;
  unsigned bits;

  /// Into partitions that are small enough for the cache, and many enough for all threads.
  static Partitioning first(size_t keyCount, const StatementContext& context);
  size_t partitionCount() const { return size_t{1} << bits; }
  /// For one of these partitions that is too large. Nothing if another round is of no use.
  std::optional<Partitioning> next() const;
};

/// Rows in the partitions of a Partitioning. Each worker has a RowStore of its own for each partition, so all may add
/// at once.
class PartitionedRows {
 public:
  PartitionedRows(std::vector<Type> types, Partitioning partitioning, const StatementContext& context);
  /// Partitions a store's rows on this thread, and keeps their order. The store is empty afterwards.
  static PartitionedRows of(RowStore& rows, Partitioning partitioning, const StatementContext& context);

  const Partitioning& partitioning() const { return partitioning_; }
  size_t partitionCount() const { return partitioning_.partitionCount(); }
  /// If the order of the rows matters, `position` is that of the task that they come from.
  void add(size_t worker, const Batch& batch, Position position = 0);
  /// After the last add: leaves nothing in memory.
  void spill();
  /// After the last add, removes and returns one partition's rows. Threads may take different ones at once.
  RowStore take(size_t partition);

 private:
  std::vector<Type> types_;
  Partitioning partitioning_;
  size_t chunkBytes_;
  std::shared_ptr<SpillFile> file_;
  std::vector<std::vector<RowStore>> storesOfWorker_;
};

}  // namespace osmia::engine

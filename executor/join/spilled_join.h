#pragma once

#include <deque>

#include "executor/join/join_shape.h"
#include "executor/spill/partitioned_rows.h"

namespace osmia::engine {

/// A join whose right side does not fit in memory: a Grace hash join. Both sides are partitioned by their keys, and
/// each pair of partitions is joined by one thread.
///
/// A pair whose right rows are still too many is partitioned again. If that does not help, as with a hot key or with no
/// key at all, it is a block nested loop join: the left rows pass one block of the right rows after another.
class SpilledJoin {
 public:
  /// Partitions the right rows on all threads, and leaves the stores empty. The shape outlives it.
  SpilledJoin(const JoinShape& shape, std::vector<RowStore>& rightOfWorker, const StatementContext& context);

  /// In the place of a worker's probe.
  std::unique_ptr<Consumer> makeLeftCollector(size_t worker);
  /// After the last left row.
  Source results();

 private:
  /// Some chunks of the left rows, and all right rows that they can match.
  struct Part {
    std::shared_ptr<RowStore> left;
    std::shared_ptr<RowStore> right;
    size_t leftBegin;
    size_t leftEnd;
    /// How to partition it further, if that may help.
    std::optional<Partitioning> finer;
  };
  using Parts = std::deque<Part>;

  static Part takePart(PartitionedRows& left, PartitionedRows& right, size_t partition);
  void joinAll(Parts parts, TaskOutput& out) const;
  bool isTooLarge(const RowStore& right) const;
  Parts repartition(const Part& part) const;
  Parts splitLeftRows(const Part& part) const;
  void join(const Part& part, Consumer& out) const;

  const JoinShape& shape_;
  const StatementContext& context_;
  PartitionedRows right_;
  PartitionedRows left_;
};

}  // namespace osmia::engine

#pragma once

#include "executor/sort/row_order.h"
#include "executor/spill/row_store.h"

namespace osmia::engine {

/// All rows of a stream, sorted. What does not fit in memory is sorted in runs, which are spilled and later merged.
class SortedRows {
 public:
  SortedRows(Stream input, SortColumns keys, const StatementContext& context);

  bool isInMemory() const { return runs_.empty(); }
  /// If they are in memory: the rows as they came, and their order.
  const Batch& rows() const { return rows_; }
  const Selection& order() const { return order_; }

  size_t taskCount() const;
  /// Pushes the columns at these positions.
  void push(size_t task, const std::vector<size_t>& positions, Consumer& out) const;

 private:
  class Collector;

  void sortCollected(std::vector<Batch> batches);
  void spillSorted();
  void pushMerged(const std::vector<size_t>& positions, Consumer& out) const;

  std::vector<Type> types_;
  SortColumns keys_;
  const StatementContext& context_;
  std::shared_ptr<SpillFile> file_;
  std::vector<RowStore> runs_;
  Batch rows_;
  Selection order_;
  OperatorMemory memory_;
};

}  // namespace osmia::engine

#pragma once

#include "executor/sort/row_order.h"

namespace osmia::engine {

/// A window function, with its inputs as positions in the rows.
struct WindowFunction {
  WindowCall call;
  std::vector<size_t> arguments;
  size_t rangeKey = 0;
  size_t rangeStart = 0;
  size_t rangeEnd = 0;
};

/// For each row, the run of rows that it belongs to or looks at: from begins[row] to just before ends[row].
struct RowRanges {
  Selection begins;
  Selection ends;
};

/// Whole partitions, seen in sorted order. What the functions ask about them is worked out on first use.
class WindowRows {
 public:
  /// The rows start with `partitionKeys` columns. All three arguments outlive this.
  WindowRows(const Batch& rows, Rows order, size_t partitionKeys, const SortColumns& orderBy,
             const StatementContext& context);

  size_t size() const { return order_.size(); }
  const StatementContext& context() const { return context_; }

  const VectorPtr& column(size_t position);
  const RowRanges& partitions() const { return partitions_; }
  /// The rows of the partition that tie with each row.
  const RowRanges& peers();
  /// An empty frame has begin >= end.
  RowRanges frames(const WindowFunction& function);

 private:
  void markChanges(size_t position, uint8_t* changes);
  Selection frameEdge(const WindowFunction& function, bool isEnd);

  const Batch& rows_;
  Rows order_;
  const SortColumns& orderBy_;
  const StatementContext& context_;
  std::vector<VectorPtr> sorted_;
  PodArray<uint8_t> startsRun_;
  RowRanges partitions_;
  std::optional<RowRanges> peers_;
};

/// The function's value for each row, in sorted order.
VectorPtr computeWindowFunction(const WindowFunction& function, WindowRows& rows);
VectorPtr computeWindowAggregate(const WindowFunction& function, WindowRows& rows);

}  // namespace osmia::engine

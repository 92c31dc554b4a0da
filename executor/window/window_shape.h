#pragma once

#include "executor/sort/sorted_rows.h"
#include "executor/window/window_rows.h"

namespace osmia::engine {

/// How a Window's rows are laid out. They start with the partition's keys.
struct WindowShape {
  Columns layout;
  size_t partitionKeys;
  SortColumns orderBy;
  std::vector<WindowFunction> functions;
  std::vector<size_t> output;  ///< The input columns that are handed on, before the functions' values.

  /// The partition's keys, then ORDER BY.
  SortColumns sortKeys() const;

  /// The functions' values for whole partitions, in sorted order.
  Batch compute(const Batch& rows, Rows order, const StatementContext& context) const;

  /// Pushes the rows that `order` names, with their values.
  void push(const Batch& rows, Rows order, const Batch& results, Consumer& out) const;
};

/// For partitions that may be larger than memory.
void pushSpilledWindow(const WindowShape& shape, const SortedRows& sorted, const StatementContext& context,
                       Consumer& out);

}  // namespace osmia::engine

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

  bool needsPeers() const {
    using enum WindowCall::Kind;
    if (call.kind == Rank || call.kind == DenseRank || call.kind == PercentRank || call.kind == CumeDist) return true;
    const bool endsAtPeers =
        call.frame.start.kind == FrameBound::Kind::CurrentRow || call.frame.end.kind == FrameBound::Kind::CurrentRow;
    return (call.kind == NthValue || call.kind == Aggregate) && call.frame.isRange && endsAtPeers;
  }
};

/// How a Window's rows are laid out. They start with the partition's keys.
struct WindowShape {
  std::vector<Type> types;
  size_t partitionKeys;
  SortColumns orderBy;
  std::vector<WindowFunction> functions;
  std::vector<size_t> output;  ///< The input columns that are handed on, before the functions' values.

  /// The partition's keys, then ORDER BY.
  SortColumns sortKeys() const {
    SortColumns keys;
    for (size_t key = 0; key < partitionKeys; ++key) keys.push_back({key});
    keys.insert(keys.end(), orderBy.begin(), orderBy.end());
    return keys;
  }
};

}  // namespace osmia::engine

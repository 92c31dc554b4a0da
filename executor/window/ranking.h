#pragma once

#include <algorithm>

#include "planner/plan/operators.h"

// The ranking functions, from where a row stands.

namespace osmia::engine {

struct RowPlace {
  size_t row = 0;
  size_t partitionBegin = 0;
  size_t partitionEnd = 0;
  size_t peersBegin = 0;
  size_t peersEnd = 0;
  size_t denseRank = 0;
};

/// row_number, rank, dense_rank and ntile.
inline int32_t wholeRank(const WindowCall& call, const RowPlace& place) {
  const size_t position = place.row - place.partitionBegin;
  if (call.kind == WindowCall::Kind::RowNumber) return static_cast<int32_t>(position + 1);
  if (call.kind == WindowCall::Kind::Rank) return static_cast<int32_t>(place.peersBegin - place.partitionBegin + 1);
  if (call.kind == WindowCall::Kind::DenseRank) return static_cast<int32_t>(place.denseRank);
  // The first buckets get one row more than the rest.
  const size_t rowCount = place.partitionEnd - place.partitionBegin;
  const size_t smallSize = rowCount / call.number;
  const size_t largeBuckets = rowCount % call.number;
  const size_t rowsInLarge = largeBuckets * (smallSize + 1);
  return static_cast<int32_t>(
      1 + (position < rowsInLarge ? position / (smallSize + 1) : largeBuckets + (position - rowsInLarge) / smallSize));
}

/// percent_rank and cume_dist.
inline double relativeRank(const WindowCall& call, const RowPlace& place) {
  const auto rowCount = static_cast<double>(place.partitionEnd - place.partitionBegin);
  if (call.kind == WindowCall::Kind::CumeDist)
    return static_cast<double>(place.peersEnd - place.partitionBegin) / rowCount;
  return static_cast<double>(place.peersBegin - place.partitionBegin) / std::max(1.0, rowCount - 1);
}

}  // namespace osmia::engine

#include "executor/window/window_chunk.h"

#include <algorithm>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {

WindowChunk::WindowChunk(const WindowShape& shape, const SortedRows& rows, size_t index,
                         const ChunkSurroundings& surroundings)
    : shape_(shape),
      index_(index),
      begin_(rows.beginOf(index)),
      rows_(rows.chunk(index)),
      surroundings_(surroundings),
      columns_(shape.types.size()) {}

const VectorPtr& WindowChunk::column(size_t position) {
  if (!columns_[position]) columns_[position] = rows_.column(position, 0, size());
  return columns_[position];
}

VectorPtr WindowChunk::column(size_t position, size_t first, size_t count) const {
  return columns_[position] ? slice(columns_[position], first, count) : rows_.column(position, first, count);
}

void WindowChunk::markChanges(size_t position, PodArray<uint8_t>& starts) {
  const Vector& values = *column(position);
  const size_t rowCount = size();
  uint8_t* __restrict changes = starts.data();
  if (values.type().isNested() || values.mayHaveNulls()) {
    for (size_t row = 1; row < rowCount; ++row) changes[row] |= equalRows(values, row - 1, values, row) ? 0 : 1;
    return;
  }
  dispatchScalar(values.type(), [&]<typename T>() {
    const T* __restrict all = values.values<T>();
    for (size_t row = 1; row < rowCount; ++row) changes[row] |= sqlEquals(all[row - 1], all[row]) ? 0 : 1;
  });
}

const PodArray<uint8_t>& WindowChunk::partitionStarts() {
  if (!partitionStarts_) {
    partitionStarts_.emplace(size(), 0);
    for (size_t key = 0; key < shape_.partitionKeys; ++key) markChanges(key, *partitionStarts_);
  }
  return *partitionStarts_;
}

const PodArray<uint8_t>& WindowChunk::peerStarts() {
  if (!peerStarts_) {
    peerStarts_.emplace(size());
    std::ranges::copy(partitionStarts(), peerStarts_->begin());
    for (const SortColumn& key : shape_.orderBy) markChanges(key.position, *peerStarts_);
  }
  return *peerStarts_;
}

/// Runs are often short and of random length, so the loops multiply by the flag instead of branching on it.
RowRanges WindowChunk::runsOf(const PodArray<uint8_t>& starts, RunReach reach) const {
  const auto rowCount = static_cast<RowNumber>(size());
  const RowNumber first = begin_;
  RowRanges runs{PodArray<RowNumber>(size()), PodArray<RowNumber>(size())};
  const uint8_t* __restrict startsRun = starts.data();
  RowNumber* __restrict begins = runs.begins.data();
  RowNumber* __restrict ends = runs.ends.data();

  RowNumber runBegin = reach.beginOfFirst;
  for (RowNumber row = 0; row < rowCount; ++row) {
    runBegin = std::max(runBegin, (first + row) * startsRun[row]);
    begins[row] = runBegin;
  }
  // Counted back from the last end, so that the same maximum serves.
  RowNumber beforeLastEnd = 0;
  for (RowNumber row = rowCount - 1; row >= 0; --row) {
    ends[row] = reach.endOfLast - beforeLastEnd;
    beforeLastEnd = std::max(beforeLastEnd, (reach.endOfLast - first - row) * startsRun[row]);
  }
  return runs;
}

const RowRanges& WindowChunk::partitions() {
  if (!partitions_) partitions_ = runsOf(partitionStarts(), surroundings_.partitions);
  return *partitions_;
}

const RowRanges& WindowChunk::peers() {
  if (!peers_) peers_ = runsOf(peerStarts(), surroundings_.peers);
  return *peers_;
}

}  // namespace osmia::engine

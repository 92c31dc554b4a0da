#include "executor/window/window_rows.h"

#include <algorithm>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

RowRanges runsOf(const PodArray<uint8_t>& startsRun) {
  const auto size = static_cast<uint32_t>(startsRun.size());
  RowRanges runs{Selection(size), Selection(size)};
  const uint8_t* __restrict starts = startsRun.data();
  uint32_t* __restrict begins = runs.begins.data();
  uint32_t* __restrict ends = runs.ends.data();
  for (uint32_t row = 0, begin = 0; row < size; ++row) begins[row] = begin = std::max(begin, row * starts[row]);
  for (uint32_t row = size, end = size; row-- > 0;) {
    ends[row] = end;
    end -= (end - row) * starts[row];
  }
  return runs;
}

Selection copyOf(const Selection& rows) {
  Selection copy(rows.size());
  std::ranges::copy(rows, copy.begin());
  return copy;
}

}  // namespace

WindowRows::WindowRows(const Batch& rows, Rows order, size_t partitionKeys, const SortColumns& orderBy,
                       const StatementContext& context)
    : rows_(rows),
      order_(order),
      orderBy_(orderBy),
      context_(context),
      sorted_(rows.columns.size()),
      startsRun_(order.size(), 0) {
  for (size_t key = 0; key < partitionKeys; ++key) markChanges(key, startsRun_.data());
  partitions_ = runsOf(startsRun_);
}

const VectorPtr& WindowRows::column(size_t position) {
  if (!sorted_[position]) sorted_[position] = take(rows_.columns[position], order_);
  return sorted_[position];
}

void WindowRows::markChanges(size_t position, uint8_t* __restrict changes) {
  const Vector& values = *column(position);
  const size_t rowCount = size();
  if (values.type().isNested() || values.mayHaveNulls()) {
    for (size_t row = 1; row < rowCount; ++row) changes[row] |= equalRows(values, row - 1, values, row) ? 0 : 1;
    return;
  }
  dispatchScalar(values.type(), [&]<typename T>() {
    const T* __restrict all = values.values<T>();
    for (size_t row = 1; row < rowCount; ++row) changes[row] |= sqlEquals(all[row - 1], all[row]) ? 0 : 1;
  });
}

const RowRanges& WindowRows::peers() {
  if (!peers_) {
    for (const SortColumn& key : orderBy_) markChanges(key.position, startsRun_.data());
    peers_ = runsOf(startsRun_);
  }
  return *peers_;
}

RowRanges WindowRows::frames(const WindowFunction& function) {
  return {frameEdge(function, false), frameEdge(function, true)};
}

Selection WindowRows::frameEdge(const WindowFunction& function, bool isEnd) {
  const WindowFrame& frame = function.call.frame;
  const FrameBound& bound = isEnd ? frame.end : frame.start;
  if (bound.kind == FrameBound::Kind::Unbounded) return copyOf(isEnd ? partitions_.ends : partitions_.begins);
  if (frame.isRange && bound.kind == FrameBound::Kind::CurrentRow) return copyOf(isEnd ? peers().ends : peers().begins);
  Selection edges(size());
  if (!frame.isRange) {
    for (size_t row = 0; row < size(); ++row) {
      const int64_t edge = static_cast<int64_t>(row) + bound.rows + (isEnd ? 1 : 0);
      edges[row] = static_cast<uint32_t>(std::clamp<int64_t>(edge, partitions_.begins[row], partitions_.ends[row]));
    }
    return edges;
  }
  // The bounds rise with the keys, so the edge only ever moves forward. A NULL key has a NULL bound: its peers.
  const Batch keys{{column(function.rangeKey)}};
  const Batch bounds{{column(isEnd ? function.rangeEnd : function.rangeStart)}};
  const SortColumns order{{0, orderBy_[0].ascending, orderBy_[0].nullsFirst}};
  for (uint32_t row = 0, edge = 0; row < size(); ++row) {
    edge = std::max(edge, partitions_.begins[row]);
    while (edge < partitions_.ends[row] && compareByKeys(order, keys, edge, bounds, row) < (isEnd ? 1 : 0)) ++edge;
    edges[row] = edge;
  }
  return edges;
}

}  // namespace osmia::engine

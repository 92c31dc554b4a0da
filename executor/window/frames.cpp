#include "executor/window/frames.h"

#include <algorithm>

#include "core/vector/compare.h"

namespace osmia::engine {
namespace {

enum class Edge : uint8_t { Begin, End };

PodArray<RowNumber> copyOfEdge(const RowRanges& ranges, Edge edge) {
  const PodArray<RowNumber>& original = edge == Edge::Begin ? ranges.begins : ranges.ends;
  PodArray<RowNumber> copy(original.size());
  std::ranges::copy(original, copy.begin());
  return copy;
}

PodArray<RowNumber> edgesByRows(WindowChunk& chunk, int64_t offset) {
  const RowRanges& partitions = chunk.partitions();
  PodArray<RowNumber> edges(chunk.size());
  const RowNumber firstEdge = chunk.begin() + offset;
  for (size_t row = 0; row < chunk.size(); ++row)
    edges[row] = std::clamp(firstEdge + static_cast<RowNumber>(row), partitions.begins[row], partitions.ends[row]);
  return edges;
}

/// Finds the edges of a RANGE frame with an offset: for each row, the first row of its partition whose key does not
/// precede the row's bound. A NULL key has a NULL bound, and so its peers for a frame.
///
/// The bounds rise with the keys, so each search starts from the last edge. It gallops, which takes a step or two if
/// the edge is near, and reads few chunks if it is far.
class RangeSearch {
 public:
  RangeSearch(const WindowFunction& function, Edge edge, ChunkCache& chunks)
      : chunks_(chunks),
        chunk_(chunks.current()),
        keyPosition_(function.rangeKey),
        order_(chunks.input().shape().orderBy.front()),
        includesTies_(edge == Edge::End),
        keys_(*chunk_.column(keyPosition_)),
        bounds_(*chunk_.column(edge == Edge::Begin ? function.rangeStart : function.rangeEnd)) {}

  PodArray<RowNumber> edges() {
    const RowRanges& partitions = chunk_.partitions();
    PodArray<RowNumber> found(chunk_.size());
    RowNumber edge = gallopBack(partitions.begins[0]);
    for (size_t row = 0; row < chunk_.size(); ++row) {
      edge = gallopForward(std::max(edge, partitions.begins[row]), partitions.ends[row], row);
      found[row] = edge;
    }
    return found;
  }

 private:
  /// Whether the edge of the chunk's row `row` lies after `candidate`.
  bool liesAfter(RowNumber candidate, size_t row) {
    if (chunk_.holds(candidate)) return precedesBound(keys_, candidate - chunk_.begin(), row);
    const std::shared_ptr<WindowChunk> other = chunks_.holding(candidate);
    const SortedChunk& rows = other->rows();
    return precedesBound(*rows.storedColumn(keyPosition_), rows.storedRow(candidate - other->begin()), row);
  }

  bool precedesBound(const Vector& keys, size_t keyRow, size_t row) const {
    const int order = compareRows(keys, keyRow, bounds_, row);
    if (order == 0) return includesTies_;
    const bool isDecidedByNull = keys.isNull(keyRow) || bounds_.isNull(row);
    return (order < 0) == (isDecidedByNull ? order_.nullsFirst : order_.ascending);
  }

  /// A row that is not past the edge of the chunk's first row, and not much before it.
  RowNumber gallopBack(RowNumber partitionBegin) {
    RowNumber distance = 0;
    while (chunk_.begin() - distance > partitionBegin && !liesAfter(chunk_.begin() - distance, 0))
      distance = 2 * distance + 1;
    return std::max(chunk_.begin() - distance, partitionBegin);
  }

  /// The edge is known to lie from `low` to `high`.
  RowNumber gallopForward(RowNumber low, RowNumber high, size_t row) {
    for (RowNumber step = 1; low < high; step *= 2) {
      const RowNumber probe = std::min(low + step, high) - 1;
      if (!liesAfter(probe, row)) {
        high = probe;
        break;
      }
      low = probe + 1;
    }
    while (low < high) {
      const RowNumber middle = low + (high - low) / 2;
      if (liesAfter(middle, row)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  ChunkCache& chunks_;
  WindowChunk& chunk_;
  size_t keyPosition_;
  SortColumn order_;
  bool includesTies_;
  const Vector& keys_;
  const Vector& bounds_;
};

PodArray<RowNumber> edgesOf(const WindowFunction& function, Edge edge, ChunkCache& chunks) {
  const WindowFrame& frame = function.call.frame;
  const FrameBound& bound = edge == Edge::Begin ? frame.start : frame.end;
  WindowChunk& chunk = chunks.current();
  if (bound.kind == FrameBound::Kind::Unbounded) return copyOfEdge(chunk.partitions(), edge);
  if (!frame.isRange) return edgesByRows(chunk, bound.rows + (edge == Edge::End ? 1 : 0));
  if (bound.kind == FrameBound::Kind::CurrentRow) return copyOfEdge(chunk.peers(), edge);
  return RangeSearch(function, edge, chunks).edges();
}

}  // namespace

RowRanges framesOf(const WindowFunction& function, ChunkCache& chunks) {
  return {edgesOf(function, Edge::Begin, chunks), edgesOf(function, Edge::End, chunks)};
}

}  // namespace osmia::engine

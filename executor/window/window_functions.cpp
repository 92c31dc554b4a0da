// The window functions that look at positions: the rankings, and those that fetch another row's value.

#include <array>

#include "core/vector/reshape.h"
#include "executor/window/ranking.h"
#include "executor/window/window_rows.h"

namespace osmia::engine {
namespace {

using Kind = WindowCall::Kind;

constexpr uint32_t kNoRow = UINT32_MAX;

template <typename Rank>
VectorPtr computeRanking(const WindowCall& call, WindowRows& rows, const Rank& rank) {
  const RowRanges& partitions = rows.partitions();
  const RowRanges& peers = call.kind == Kind::RowNumber || call.kind == Kind::Ntile ? partitions : rows.peers();
  const auto result = Vector::flat(call.column.type, rows.size());
  auto* __restrict values = result->mutableValues<decltype(rank(call, {}))>();
  for (size_t row = 0, denseRank = 0; row < rows.size(); ++row) {
    denseRank = (row == partitions.begins[row] ? 0 : denseRank) + (row == peers.begins[row] ? 1 : 0);
    values[row] =
        rank(call, {row, partitions.begins[row], partitions.ends[row], peers.begins[row], peers.ends[row], denseRank});
  }
  return result;
}

/// Counts over the rows that a function may fetch: all of them or, with IGNORE NULLS, those with a value.
class Fetchable {
 public:
  Fetchable(const VectorPtr& values, bool ignoreNulls) {
    if (!ignoreNulls || !values->mayHaveNulls()) return;
    rows_ = rowsNotNull(mergeNulls({&values, 1}, values->size()), values->size());
    countBefore_.resize(values->size() + 1);
    countBefore_[0] = 0;
    for (size_t row = 0; row < values->size(); ++row)
      countBefore_[row + 1] = countBefore_[row] + (values->isNull(row) ? 0 : 1);
  }

  /// The `number`th fetchable row of a range, counted from 1 at its start or from -1 at its end.
  uint32_t find(uint32_t begin, uint32_t end, int64_t number) const {
    const int64_t first = countBefore(begin);
    const int64_t last = countBefore(end);
    const int64_t index = number > 0 ? first + number - 1 : last + number;
    if (index < first || index >= last) return kNoRow;
    return countBefore_.empty() ? static_cast<uint32_t>(index) : rows_[index];
  }

 private:
  uint32_t countBefore(uint32_t row) const { return countBefore_.empty() ? row : countBefore_[row]; }

  Selection rows_;
  Selection countBefore_;
};

/// Row sources[i] of `values`, or row i of `defaults` where there is none.
VectorPtr fetch(const VectorPtr& values, Selection& sources, const VectorPtr& defaults) {
  const auto size = static_cast<uint32_t>(sources.size());
  const uint32_t step = defaults->isConstant() ? 0 : 1;
  for (uint32_t row = 0; row < size; ++row) sources[row] = sources[row] == kNoRow ? size + row * step : sources[row];
  return take(concatenate(values->type(), std::array{values, step == 0 ? defaults->base() : defaults}), sources);
}

VectorPtr computeFetch(const WindowFunction& function, WindowRows& rows) {
  const WindowCall& call = function.call;
  const VectorPtr values = rows.column(function.arguments[0]);
  if (call.kind == Kind::Shift && call.number == 0) return values;
  const Fetchable fetchable(values, call.ignoreNulls);
  Selection sources(rows.size());
  if (call.kind == Kind::NthValue) {
    const RowRanges frames = rows.frames(function);
    for (uint32_t row = 0; row < rows.size(); ++row)
      sources[row] = fetchable.find(frames.begins[row], frames.ends[row], call.number);
    return fetch(values, sources, Vector::allNull(values->type(), rows.size()));
  }
  const RowRanges& partitions = rows.partitions();
  for (uint32_t row = 0; row < rows.size(); ++row) {
    sources[row] = call.number < 0 ? fetchable.find(partitions.begins[row], row, call.number)
                                   : fetchable.find(row + 1, partitions.ends[row], call.number);
  }
  const Value* constantDefault = call.function.arguments[1]->value();
  return fetch(
      values, sources,
      constantDefault != nullptr ? constantDefault->repeated(rows.size()) : rows.column(function.arguments[1]));
}

}  // namespace

VectorPtr computeWindowFunction(const WindowFunction& function, WindowRows& rows) {
  switch (function.call.kind) {
    case Kind::Aggregate: return computeWindowAggregate(function, rows);
    case Kind::Shift:
    case Kind::NthValue: return computeFetch(function, rows);
    case Kind::PercentRank:
    case Kind::CumeDist: return computeRanking(function.call, rows, relativeRank);
    default: return computeRanking(function.call, rows, wholeRank);
  }
}

}  // namespace osmia::engine

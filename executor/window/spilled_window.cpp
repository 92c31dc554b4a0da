// A partition larger than memory. Its sorted rows are stored once. Each function then makes a pass over them with what
// little it must remember, and its values are stored beside them.
//
// - The rankings, and aggregates over frames that start with the partition, carry a count or a state along.
// - Lag, lead and ROWS frames with two offsets are computed a chunk at a time, with enough rows on both sides.
// - Any other function holds its own input columns, though no others, in memory.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/vector/reshape.h"
#include "executor/window/ranking.h"
#include "executor/window/window_shape.h"

namespace osmia::engine {
namespace {

using Kind = WindowCall::Kind;
using Bound = FrameBound::Kind;

/// Reads a store by row numbers that mostly go forward.
class RowCursor {
 public:
  explicit RowCursor(const RowStore& store) : store_(store) {}

  Batch read(size_t begin, size_t end) {
    while (endOfHeld_ < end) {
      endOfHeld_ += held_.emplace_back(store_.read(nextChunk_++)).rowCount;
      dropBefore(begin);
    }
    dropBefore(begin);
    std::vector<Batch> parts;
    for (size_t i = 0, at = beginOfHeld_; at < end; at += held_[i++].rowCount) {
      const size_t from = std::max(at, begin);
      parts.push_back(slice(held_[i], from - at, std::min(at + held_[i].rowCount, end) - from));
    }
    return concatenate(store_.types(), parts);
  }

 private:
  void dropBefore(size_t row) {
    for (; !held_.empty() && beginOfHeld_ + held_.front().rowCount <= row; held_.pop_front())
      beginOfHeld_ += held_.front().rowCount;
  }

  const RowStore& store_;
  std::deque<Batch> held_;
  size_t nextChunk_ = 0;
  size_t beginOfHeld_ = 0;
  size_t endOfHeld_ = 0;
};

/// Finds, one after another, the ends of the runs of rows with equal keys.
class RunFinder {
 public:
  RunFinder(const RowStore& store, SortColumns keys) : store_(store), keys_(std::move(keys)), chunk_(store.read(0)) {}

  size_t nextEnd() {
    if (keys_.empty()) return store_.rowCount();
    const Batch first = chunk_;
    const size_t firstRow = rowInChunk_;
    while (++row_ < store_.rowCount()) {
      if (++rowInChunk_ == chunk_.rowCount) {
        chunk_ = store_.read(++chunkIndex_);
        rowInChunk_ = 0;
      }
      if (compareByKeys(keys_, first, firstRow, chunk_, rowInChunk_) != 0) break;
    }
    return row_;
  }

 private:
  const RowStore& store_;
  SortColumns keys_;
  Batch chunk_;
  size_t chunkIndex_ = 0;
  size_t rowInChunk_ = 0;
  size_t row_ = 0;
};

/// How many rows to either side a function can look, if that is bounded.
std::optional<size_t> reachOf(const WindowCall& call) {
  if (call.kind == Kind::Shift) return call.ignoreNulls ? std::nullopt : std::optional<size_t>(std::abs(call.number));
  const WindowFrame& frame = call.frame;
  if (call.kind < Kind::NthValue || frame.isRange || frame.start.kind == Bound::Unbounded ||
      frame.end.kind == Bound::Unbounded)
    return std::nullopt;
  return std::max(std::abs(frame.start.rows), std::abs(frame.end.rows));
}

bool carriesAlong(const WindowCall& call) {
  if (call.kind != Kind::Aggregate) return call.kind < Kind::Shift;
  return !call.distinct && call.frame.start.kind == Bound::Unbounded && call.frame.end.kind != Bound::Offset;
}

class SpilledWindow final : public Consumer {
 public:
  SpilledWindow(const WindowShape& shape, const StatementContext& context)
      : shape_(shape), context_(context), rows_(makeRowStore(typesOf(shape.layout), context)) {}

  void push(const Batch& sorted) override { rows_.append(sorted); }

  void finish(Consumer& out) {
    rows_.seal();
    std::deque<RowStore> results;
    std::deque<RowCursor> cursors;
    for (const WindowFunction& function : shape_.functions) {
      RowStore& values = results.emplace_back(makeRowStore({function.call.column.type}, context_));
      const std::optional<size_t> reach = reachOf(function.call);
      reach                         ? computeInChunks(function, *reach, values)
      : carriesAlong(function.call) ? carryAlong(function, values)
                                    : computeInMemory(function, values);
      values.seal();
      cursors.emplace_back(values);
    }
    for (size_t chunk = 0, begin = 0; chunk < rows_.chunkCount(); ++chunk) {
      Batch batch = pickColumns(rows_.read(chunk), shape_.output);
      for (RowCursor& cursor : cursors) batch.columns.push_back(cursor.read(begin, begin + batch.rowCount).columns[0]);
      begin += batch.rowCount;
      out.pushInSlices(batch);
    }
  }

 private:
  VectorPtr compute(const WindowFunction& function, const Batch& sorted) const {
    const Selection order = consecutiveRows(0, sorted.rowCount);
    WindowRows rows(sorted, order, shape_.partitionKeys, shape_.orderBy, context_);
    return computeWindowFunction(function, rows);
  }

  void computeInChunks(const WindowFunction& function, size_t reach, RowStore& values) const {
    RowCursor cursor(rows_);
    const size_t step = std::max(kBatchSize, reach);
    for (size_t begin = 0; begin < rows_.rowCount(); begin += step) {
      const size_t before = std::min(begin, reach);
      const size_t count = std::min(step, rows_.rowCount() - begin);
      const VectorPtr result =
          compute(function, cursor.read(begin - before, std::min(begin + count + reach, rows_.rowCount())));
      values.append({{slice(result, before, count)}, count});
    }
  }

  void computeInMemory(const WindowFunction& function, RowStore& values) const {
    std::vector<size_t> inputs = function.arguments;
    inputs.insert(inputs.end(), {function.rangeKey, function.rangeStart, function.rangeEnd});
    for (const SortColumn& key : shape_.sortKeys()) inputs.push_back(key.position);
    Batch sorted{std::vector<VectorPtr>(shape_.layout.size()), rows_.rowCount()};
    for (const size_t position : inputs) {
      if (sorted.columns[position]) continue;
      VectorBuilder column(shape_.layout[position].type, sorted.rowCount);
      for (size_t chunk = 0; chunk < rows_.chunkCount(); ++chunk) {
        const Batch rows = rows_.read(chunk);
        column.appendRange(*rows.columns[position], 0, rows.rowCount);
      }
      sorted.columns[position] = column.finish();
    }
    values.append({{compute(function, sorted)}, sorted.rowCount});
  }

  void carryAlong(const WindowFunction& function, RowStore& values) const {
    const WindowCall& call = function.call;
    SortColumns partitionKeys = shape_.sortKeys();
    partitionKeys.resize(shape_.partitionKeys);
    RunFinder partitions(rows_, partitionKeys);
    RunFinder peers(rows_, shape_.sortKeys());
    RowCursor cursor(rows_);
    VectorBuilder out(call.column.type);
    RowPlace place;
    std::unique_ptr<Accumulator> state;
    Batch arguments;
    size_t argumentsBegin = 0;
    for (size_t added = 0; place.row < rows_.rowCount(); ++place.row) {
      if (place.row == place.partitionEnd) {
        place = {
            .row = place.row, .partitionBegin = place.row, .partitionEnd = partitions.nextEnd(), .peersEnd = place.row};
        if (call.kind == Kind::Aggregate) (state = call.function.makeAccumulator())->resize(1);
      }
      if (place.row == place.peersEnd) {
        place.peersBegin = place.row;
        place.peersEnd = peers.nextEnd();
        ++place.denseRank;
      }
      const size_t frameEnd = call.frame.end.kind == Bound::Unbounded ? place.partitionEnd
                              : call.frame.isRange                    ? place.peersEnd
                                                                      : place.row + 1;
      while (state && added < frameEnd) {
        if (added == argumentsBegin + arguments.rowCount) {
          arguments =
              pickColumns(cursor.read(added, std::min(added + kBatchSize, rows_.rowCount())), function.arguments);
          argumentsBegin = added;
        }
        const size_t until = std::min(frameEnd, argumentsBegin + arguments.rowCount);
        state->addRange(0, arguments.columns, std::exchange(added, until) - argumentsBegin, until - argumentsBegin);
      }
      state ? state->appendResults(0, 1, out) : appendRanking(call, place, out);
      if (out.size() == kBatchSize || place.row + 1 == rows_.rowCount()) {
        context_.checkCancelled();
        const VectorPtr done = out.finish();
        values.append({{done}, done->size()});
      }
    }
  }

  static void appendRanking(const WindowCall& call, const RowPlace& place, VectorBuilder& out) {
    call.column.type.isFloatingPoint() ? out.append(relativeRank(call, place)) : out.append(wholeRank(call, place));
  }

  const WindowShape& shape_;
  const StatementContext& context_;
  RowStore rows_;
};

}  // namespace

void pushSpilledWindow(const WindowShape& shape, const SortedRows& sorted, const StatementContext& context,
                       Consumer& out) {
  SpilledWindow window(shape, context);
  std::vector<size_t> allColumns(shape.layout.size());
  std::iota(allColumns.begin(), allColumns.end(), 0);
  for (size_t task = 0; task < sorted.taskCount(); ++task) sorted.push(task, allColumns, window);
  window.finish(out);
}

}  // namespace osmia::engine

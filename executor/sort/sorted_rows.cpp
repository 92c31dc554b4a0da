#include "executor/sort/sorted_rows.h"

#include <algorithm>
#include <utility>

#include "core/vector/reshape.h"
#include "executor/pipeline/ordered_sink.h"

namespace osmia::engine {
namespace {

constexpr size_t kRowsPerTask = 16 * kBatchSize;

}  // namespace

/// It takes the batches in order, so that rows that tie come out the same whatever the threads did.
class SortedRows::Collector final : public OrderedSink {
 public:
  explicit Collector(SortedRows& sorted) : OrderedSink(sorted.context_), sorted_(sorted) {}

  std::vector<Batch> takeBatches() { return std::exchange(batches_, {}); }

 private:
  Batch prepare(const Batch& batch) override { return compacted(batch); }

  void deliver(Batch batch) override {
    constexpr size_t kSortingBytesPerRow = 40;
    constexpr size_t kOverheadPerColumn = 512;
    size_t bytes = batch.estimatedBytes() + batch.rowCount * kSortingBytesPerRow;
    for (const VectorPtr& column : batch.columns) bytes += kOverheadPerColumn + batch.rowCount * column->type().width();
    OperatorMemory& memory = sorted_.memory_;
    memory.resize(memory.bytes() + bytes);
    batches_.push_back(std::move(batch));
    if (!sorted_.context_.memory().isExhausted() || memory.bytes() < workingMemory(sorted_.context_)) return;
    sorted_.sortCollected(takeBatches());
    sorted_.spillSorted();
  }

  SortedRows& sorted_;
  std::vector<Batch> batches_;
};

SortedRows::SortedRows(Stream input, SortColumns keys, const StatementContext& context)
    : types_(typesOf(input.layout)),
      keys_(std::move(keys)),
      context_(context),
      file_(std::make_shared<SpillFile>(context)),
      memory_(context) {
  Collector collector(*this);
  run(std::move(input), collector, context);
  sortCollected(collector.takeBatches());
  if (!runs_.empty() && rows_.rowCount > 0) spillSorted();
}

void SortedRows::sortCollected(std::vector<Batch> batches) {
  rows_ = {.columns = std::vector<VectorPtr>(types_.size())};
  for (const Batch& batch : batches) rows_.rowCount += batch.rowCount;
  context_.parallelFor(types_.size(), [&](size_t column) {
    std::vector<VectorPtr> parts;
    for (Batch& batch : batches) parts.push_back(std::move(batch.columns[column]));
    rows_.columns[column] = concatenate(types_[column], parts);
  });
  order_ = sortRows(RowOrder(rows_, keys_), &context_);
}

void SortedRows::spillSorted() {
  constexpr size_t kChunkBytes = size_t{64} << 10;  // The merge holds one chunk of every run.
  RowStore& sortedRun = runs_.emplace_back(types_, file_, kChunkBytes);
  const size_t step = std::max<size_t>(1, kChunkBytes / (rows_.estimatedBytes() / rows_.rowCount + 1));
  for (size_t begin = 0; begin < order_.size(); begin += step) {
    sortedRun.appendRows(rows_, Rows(order_).subspan(begin, std::min(step, order_.size() - begin)));
    sortedRun.seal();
    sortedRun.spill();
  }
  rows_ = {};
  order_ = {};
  memory_.resize(0);
}

size_t SortedRows::taskCount() const { return isInMemory() ? (order_.size() + kRowsPerTask - 1) / kRowsPerTask : 1; }

void SortedRows::push(size_t task, const std::vector<size_t>& positions, Consumer& out) const {
  if (!isInMemory()) return pushMerged(positions, out);
  const Batch wanted = pickColumns(rows_, positions);
  const size_t end = std::min(order_.size(), (task + 1) * kRowsPerTask);
  for (size_t begin = task * kRowsPerTask; begin < end; begin += kBatchSize) {
    out.push(take(wanted, Rows(order_).subspan(begin, std::min(kBatchSize, end - begin))));
  }
}

void SortedRows::pushMerged(const std::vector<size_t>& positions, Consumer& out) const {
  struct Cursor {
    const RowStore* run;
    size_t chunk = 0;
    size_t row = 0;
    Batch rows = run->read(0);
    Batch wanted;
  };
  std::deque<Cursor> cursors;
  std::vector<Cursor*> heap;
  for (const RowStore& each : runs_) {
    heap.push_back(&cursors.emplace_back(Cursor{&each}));
    heap.back()->wanted = pickColumns(heap.back()->rows, positions);
  }
  const auto comesLater = [&](const Cursor* left, const Cursor* right) {
    const int order = compareByKeys(keys_, left->rows, left->row, right->rows, right->row);
    return order != 0 ? order > 0 : left->run > right->run;
  };
  std::vector<Type> types;
  for (const size_t position : positions) types.push_back(types_[position]);
  BatchBuilder merged(types);
  std::ranges::make_heap(heap, comesLater);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, comesLater);
    Cursor& first = *heap.back();
    merged.appendRow(first.wanted, first.row);
    const bool endsChunk = ++first.row == first.rows.rowCount;
    if (merged.size() == kBatchSize || (endsChunk && merged.memoryBytes() > workingMemory(context_) / 4))
      out.push(merged.finish());
    if (endsChunk && ++first.chunk == first.run->chunkCount()) {
      heap.pop_back();
      continue;
    }
    if (endsChunk) {
      first.rows = first.run->read(first.chunk);
      first.wanted = pickColumns(first.rows, positions);
      first.row = 0;
    }
    std::ranges::push_heap(heap, comesLater);
  }
  if (merged.size() > 0) out.push(merged.finish());
}

Stream openOperator(const Sort& sort, const ColumnSet& needed, Execution& execution) {
  InputLayout layout(execution.plans());
  const SortColumns keys = addSortKeys(layout, sort.keys);
  const Columns output = neededAmong(sort.input.columns(), needed);
  const std::vector<size_t> positions = layout.add(output);
  const auto sorted =
      std::make_shared<SortedRows>(execution.open(sort.input, layout.assignments()), keys, execution.context());
  Stream stream = Stream::from(
      output, countedSource(sorted->taskCount(),
                            [sorted, positions](size_t task, Consumer& out) { sorted->push(task, positions, out); }));
  stream.isSorted = true;
  return stream;
}

}  // namespace osmia::engine

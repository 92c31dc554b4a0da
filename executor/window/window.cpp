// Rows go into hash partitions by their PARTITION BY keys, and one thread sorts and computes each. Without such keys,
// or with few rows, everything is sorted together.

#include "core/vector/reshape.h"
#include "executor/spill/partitioned_rows.h"
#include "executor/window/window_shape.h"

namespace osmia::engine {
namespace {

constexpr size_t kRowsPerTask = 32 * kBatchSize;

/// Sorts and computes whole partitions.
void pushPartitions(const WindowShape& shape, RowStore& store, const StatementContext& context, Consumer& out) {
  if (store.bytes() > 2 * workingMemory(context)) {
    // No spreading could make this smaller, so it is mostly one partition.
    const auto rows = std::make_shared<RowStore>(std::move(store));
    return pushSpilledWindow(
        shape, SortedRows(Stream::from(shape.layout, scanRowStore(rows)), shape.sortKeys(), context), context, out);
  }
  OperatorMemory memory(context);
  const size_t bytes = store.bytes();
  const Batch rows = store.drainWhole();
  memory.resize(2 * bytes);
  const Selection order = sortRows(RowOrder(rows, shape.sortKeys()), nullptr);
  shape.push(rows, order, shape.compute(rows, order, context), out);
}

Source partitionedWindow(const WindowShape& shape, Stream input, const StatementContext& context) {
  constexpr size_t kFewRows = 16 * kBatchSize;
  const auto partitions = std::make_shared<PartitionedRows>(typesOf(input.layout), shape.partitionKeys, context);
  std::atomic<size_t> rowCount = 0;
  const bool keepsOrder = input.isSorted;  // Ties are expected to keep a sorted subquery's order.
  run(
      std::move(input), context,
      [&](size_t worker, const Batch& batch) {
        partitions->add(worker, batch);
        rowCount += batch.rowCount;
      },
      keepsOrder);
  if (rowCount > kFewRows) {
    return countedSource(partitions->partitionCount(), [shape, partitions, &context](size_t partition, Consumer& out) {
      partitions->forEachPart(partition, [&](RowStore& rows) { pushPartitions(shape, rows, context, out); });
    });
  }
  // A small result comes in the order of its partitions, as people expect to read it.
  return countedSource(rowCount > 0 ? 1 : 0, [shape, partitions, &context](size_t, Consumer& out) {
    RowStore all = partitions->take(0);
    for (size_t partition = 1; partition < partitions->partitionCount(); ++partition) {
      RowStore more = partitions->take(partition);
      all.adopt(more);
    }
    pushPartitions(shape, all, context, out);
  });
}

Source wholeWindow(const WindowShape& shape, Stream input, const StatementContext& context) {
  const auto sorted = std::make_shared<SortedRows>(std::move(input), shape.orderBy, context);
  if (!sorted->isInMemory())
    return countedSource(
        1, [shape, sorted, &context](size_t, Consumer& out) { pushSpilledWindow(shape, *sorted, context, out); });
  const size_t rowCount = sorted->order().size();
  const Batch results = rowCount > 0 ? shape.compute(sorted->rows(), sorted->order(), context) : Batch();
  return countedSource(
      (rowCount + kRowsPerTask - 1) / kRowsPerTask, [shape, sorted, results](size_t task, Consumer& out) {
        const size_t begin = task * kRowsPerTask;
        const size_t count = std::min(kRowsPerTask, results.rowCount - begin);
        shape.push(sorted->rows(), Rows(sorted->order()).subspan(begin, count), slice(results, begin, count), out);
      });
}

}  // namespace

Stream openOperator(const Window& window, const ColumnSet& needed, Execution& execution) {
  InputLayout layout(execution.plans());
  Exprs partitionBy = window.partitionBy;
  std::erase_if(partitionBy, [](const ExprPtr& key) { return key->is(ExprKind::Literal); });
  layout.addKeys(partitionBy);
  Columns output = neededAmong(window.input.columns(), needed);
  WindowShape shape{.partitionKeys = partitionBy.size(),
                    .orderBy = addSortKeys(layout, window.orderBy),
                    .output = layout.add(output)};
  const auto positionOf = [&](const ExprPtr& value) { return value ? layout.add(value) : 0; };
  for (const WindowCall& call : window.calls) {
    Exprs arguments = call.function.arguments;
    if (call.kind == WindowCall::Kind::Shift && arguments[1]->is(ExprKind::Literal)) arguments.pop_back();
    shape.functions.push_back({call, layout.add(arguments), positionOf(call.frame.rangeKey),
                               positionOf(call.frame.start.value), positionOf(call.frame.end.value)});
    output.push_back(call.column);
  }
  shape.layout = layout.columns();
  Stream input = execution.open(window.input, layout.assignments());
  return Stream::from(std::move(output), (partitionBy.empty() ? wholeWindow : partitionedWindow)(
                                             shape, std::move(input), execution.context()));
}

}  // namespace osmia::engine

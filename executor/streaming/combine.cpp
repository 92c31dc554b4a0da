// UnionAll, Limit and Share: the operators that hand rows on as they are.

#include <algorithm>

#include "core/vector/reshape.h"
#include "executor/execution.h"
#include "executor/pipeline/ordered_sink.h"
#include "executor/spill/row_store.h"

namespace osmia::engine {
namespace {

std::shared_ptr<RowStore> collectInOrder(Stream input, uint64_t offset, uint64_t count,
                                         const StatementContext& context) {
  auto store = std::make_shared<RowStore>(makeRowStore(typesOf(input.layout), context));
  if (count == 0) return store;
  runInOrder(std::move(input), context, [&](const Batch& batch) {
    const size_t skipped = std::min<uint64_t>(offset, batch.rowCount);
    const size_t taken = std::min<uint64_t>(count, batch.rowCount - skipped);
    store->append(slice(batch, skipped, taken));
    offset -= skipped;
    count -= taken;
    if (count == 0) throw EnoughRows();
  });
  store->seal();
  return store;
}

Assignments renaming(const Columns& columns, const Columns& sources, const ColumnSet& needed) {
  Assignments assignments;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (needed.contains(columns[i].id)) assignments.push_back({columns[i], sources[i].ref()});
  }
  return assignments;
}

}  // namespace

Stream openOperator(const UnionAll& all, const ColumnSet& needed, Execution& execution) {
  Stream stream{.layout = neededAmong(all.columns, needed)};
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    std::ranges::move(execution.open(all.inputs[i], renaming(all.columns, all.sources[i], needed)).pipelines,
                      std::back_inserter(stream.pipelines));
  }
  return stream;
}

Stream openOperator(const Limit& limit, const ColumnSet& needed, Execution& execution) {
  const Columns layout = neededAmong(limit.input.columns(), needed);
  Stream input = limit.count == 0 ? Stream{layout} : execution.open(limit.input, passThrough(layout));
  const bool isSorted = input.isSorted;
  Stream stream = Stream::from(
      layout, scanRowStore(collectInOrder(std::move(input), limit.offset, limit.count, execution.context())));
  stream.isSorted = isSorted;
  return stream;
}

void computeSharedRows(const SharedPlan& shared, Execution& execution) {
  Stream rows = execution.open(shared.plan, passThrough(shared.columns));
  execution.sharedRows[shared.id] = {collectInOrder(std::move(rows), 0, Limit::kAll, execution.context()),
                                     shared.columns};
}

Stream openOperator(const Share& share, const ColumnSet& needed, Execution& execution) {
  const Columns layout = neededAmong(share.left.columns(), sharedColumnsReadBy(share.right, share.id));
  computeSharedRows({share.id, share.left, layout}, execution);
  Stream stream = execution.open(share.right, needed);
  execution.sharedRows.erase(share.id);
  return stream;
}

Stream openOperator(const SharedScan& scan, const ColumnSet& needed, Execution& execution) {
  const Execution::SharedRows& shared = execution.sharedRows.at(scan.id);
  return filterAndProject(Stream::from(shared.layout, scanRowStore(shared.rows)), booleanLiteral(true),
                          renaming(scan.columns, scan.sources, needed), execution.context());
}

}  // namespace osmia::engine

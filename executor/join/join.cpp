// The right side is collected first. If it fits in memory, the left side streams past it. If not, both sides go into
// partitions, and each pair of those is joined by one thread.

#include <algorithm>

#include "executor/join/join_filter.h"
#include "executor/join/join_table.h"
#include "executor/spill/partitioned_rows.h"
#include "functions/operators/comparison.h"
#include "planner/optimizer/optimizer.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

struct JoinSetup {
  JoinSetup(const Join& join, const ColumnSet& needed, PlanContext& plans) : left(plans), right(plans) {
    const ColumnSet leftIds = join.left.columnIds();
    const ColumnSet rightIds = join.right.columnIds();
    keys = findJoinKeys(join.condition, leftIds, rightIds);
    shape.markTest = join.markTest;
    if (const JoinKeys tested = findJoinKeys(join.markTest, leftIds, rightIds);
        conjunctsOf(join.condition).empty() && tested.left.size() == 1 && tested.residual.empty() &&
        !tested.nullsAreEqual[0]) {
      keys = tested;
      shape.markTest = booleanLiteral(true);
      shape.marksNullKeys = true;
    }
    shape.kind = join.kind;
    shape.padsRight = join.keepsUnmatchedLeft() && join.outputsRight();
    shape.nullsAreEqual = keys.nullsAreEqual;
    left.addKeys(keys.left);
    right.addKeys(keys.right);
    layOutTests(join, plans);
    layOutOutput(join, needed);
  }

  void layOutTests(const Join& join, const PlanContext& plans) {
    Exprs tests = keys.residual;
    for (size_t i = 0; i < keys.left.size() && !KeyWords::areExact(typesOf(keys.left), keys.nullsAreEqual); ++i) {
      const ExprPtr leftKey = left.assignments()[i].column.ref();
      const ExprPtr rightKey = right.assignments()[i].column.ref();
      tests.insert(tests.begin(), keys.nullsAreEqual[i] ? makeNullSafeEquality(leftKey, rightKey)
                                                        : plans.call("=", {leftKey, rightKey}));
    }
    shape.residual = Expr::conjunction(tests);
    ColumnSet read = columnsOf(shape.residual);
    collectColumns(shape.markTest, read);
    left.add(neededAmong(join.left.columns(), read));
    right.add(neededAmong(join.right.columns(), read));
  }

  void layOutOutput(const Join& join, const ColumnSet& needed) {
    output = join.outputsLeft() ? neededAmong(join.left.columns(), needed) : Columns();
    const Columns fromRight = join.outputsRight() ? neededAmong(join.right.columns(), needed) : Columns();
    shape.leftOutput = left.add(output);
    shape.leftOutputTypes = typesOf(output);
    shape.rightOutput = right.add(fromRight);
    output.insert(output.end(), fromRight.begin(), fromRight.end());
    if (join.kind == JoinKind::Mark) output.push_back(join.mark);
    shape.pairLayout = idsOf(left.columns());
    std::ranges::copy(idsOf(right.columns()), std::back_inserter(shape.pairLayout));
  }

  JoinKeys keys;
  InputLayout left;
  InputLayout right;
  JoinShape shape{};
  Columns output;
};

RowStore collectRight(Stream input, JoinShape& shape, const StatementContext& context) {
  std::vector<RowStore> stores;
  const auto file = std::make_shared<SpillFile>(context);
  while (stores.size() < context.threadCount()) stores.emplace_back(typesOf(input.layout), file, size_t{256} << 10);
  std::atomic<bool> hasNullKey = false;
  run(std::move(input), context, [&](size_t worker, const Batch& batch) {
    stores[worker].append(batch);
    for (size_t row = 0; shape.marksNullKeys && batch.columns[0]->mayHaveNulls() && row < batch.rowCount; ++row) {
      if (batch.columns[0]->isNull(row)) hasNullKey = true;
    }
  });
  for (RowStore& store : stores) {
    store.seal();
    if (&store != stores.data()) stores[0].adopt(store);
  }
  shape.rightHasNullKey = hasNullKey;
  shape.rightIsEmpty = stores[0].rowCount() == 0;
  return std::move(stores[0]);
}

bool fitsInMemory(const RowStore& rows, const StatementContext& context) {
  constexpr size_t kIndexBytesPerRow = 36;
  const size_t bytes = rows.bytes() + rows.rowCount() * kIndexBytesPerRow;
  return bytes < workingMemory(context) / 4 ||
         (!rows.hasSpilled() && context.memory().reserved() + bytes < context.memory().share());
}

struct PartitionedJoin {
  void pushPartition(PartitionedRows& allLeft, PartitionedRows& allRight, size_t partition, Consumer& out) const {
    RowStore leftRows = allLeft.take(partition);
    RowStore rightRows = allRight.take(partition);
    if (allRight.isTooLarge(rightRows)) {
      PartitionedRows leftParts = allLeft.spread(leftRows);
      PartitionedRows rightParts = allRight.spread(rightRows);
      for (size_t part = 0; part < leftParts.partitionCount(); ++part) pushPartition(leftParts, rightParts, part, out);
      return;
    }
    JoinTable table(shape, rightRows.drainWhole(), context, false);
    const std::unique_ptr<Consumer> probe = makeJoinProbe(table, context, out);
    leftRows.drain([&](const Batch& rows) { probe->pushInSlices(rows); });
    for (size_t task = 0; task < table.finalTaskCount(); ++task) table.pushFinalRows(task, out);
  }

  std::shared_ptr<const JoinShape> shape;
  const StatementContext& context;
  PartitionedRows left;
  PartitionedRows right;
};

Stream joinInPartitions(const Join& join, const JoinSetup& setup, RowStore& rightRows, Execution& execution) {
  const StatementContext& context = execution.context();
  const size_t keyCount = setup.keys.left.size();
  const auto state = std::make_shared<PartitionedJoin>(PartitionedJoin{std::make_shared<JoinShape>(setup.shape),
                                                                       context,
                                                                       {setup.left.types(), keyCount, context},
                                                                       {setup.right.types(), keyCount, context}});
  run(Stream::from(setup.right.columns(), rightRows.drainAsSource()), context,
      [&](size_t worker, const Batch& batch) { state->right.add(worker, batch); });
  run(execution.open(join.left, setup.left.assignments()), context,
      [&](size_t worker, const Batch& batch) { state->left.add(worker, batch); });
  return Stream::from(setup.output,
                      countedSource(state->left.partitionCount(), [state](size_t partition, Consumer& out) {
                        state->pushPartition(state->left, state->right, partition, out);
                      }));
}

Stream joinInMemory(const Join& join, const JoinSetup& setup, const Batch& rightRows, Execution& execution) {
  const StatementContext& context = execution.context();
  Plan left = join.left;
  const bool isSelective = join.filtersLeft || (rightRows.rowCount <= 1 && !join.keepsUnmatchedLeft());
  if (isSelective && isRuleEnabled("runtime_filters", context)) {
    left = pushConditions(left, joinFilters(setup.keys.left, setup.keys.nullsAreEqual, rightRows, execution.plans()),
                          execution.plans());
  }
  const auto table = std::make_shared<JoinTable>(std::make_shared<JoinShape>(setup.shape), rightRows, context, true);
  Stream stream = execution.open(left, setup.left.assignments());
  stream.addTransform([table, &context](Consumer& next) { return makeJoinProbe(*table, context, next); }, setup.output);
  if (table->finalTaskCount() > 0) {
    stream.pipelines.push_back(
        Stream::from({}, countedSource(table->finalTaskCount(),
                                       [table](size_t task, Consumer& out) { table->pushFinalRows(task, out); }))
            .pipelines[0]);
  }
  return stream;
}

}  // namespace

Stream openOperator(const Join& join, const ColumnSet& needed, Execution& execution) {
  JoinSetup setup(join, needed, execution.plans());
  RowStore right =
      collectRight(execution.open(join.right, setup.right.assignments()), setup.shape, execution.context());
  // Without keys there is nothing to partition by.
  if (!setup.keys.left.empty() && !fitsInMemory(right, execution.context()))
    return joinInPartitions(join, setup, right, execution);
  return joinInMemory(join, setup, right.drainWhole(true), execution);
}

}  // namespace osmia::engine

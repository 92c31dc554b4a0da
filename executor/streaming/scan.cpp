// The operators without inputs.

#include <algorithm>
#include <utility>

#include "executor/execution.h"
#include "executor/sort/top_n_bound.h"
#include "planner/optimizer/rules.h"
#include "storage/table/table_reader.h"

namespace osmia::engine {
namespace {

constexpr uint64_t kRowsPerTask = 16 * kBatchSize;

/// The values of a column that a condition on just that column can pass.
std::optional<std::pair<ColumnId, ColumnRange>> rangeOf(const ExprPtr& condition) {
  if (const std::optional<ColumnComparison> test = asColumnComparison(condition)) {
    ColumnRange range{.allowsNulls = false};
    if (test->comparison[0] != '<') range.low = test->constant;
    if (test->comparison[0] != '>') range.high = test->constant;
    return {{test->column->id(), range}};
  }
  if (!condition->is(ExprKind::Call) || condition->operands().empty() || !condition->operand(0)->is(ExprKind::Column))
    return std::nullopt;
  const ColumnId column = condition->operand(0)->id();
  if (condition->isCall("isnull")) return {{column, {.allowsValues = false}}};
  if (condition->isCall("isnotnull")) return {{column, {.allowsNulls = false}}};
  if (!condition->isCall("in") && !condition->isCall("between_constants")) return std::nullopt;
  ColumnRange range{.allowsNulls = false};
  for (const ExprPtr& item : std::span(condition->operands()).subspan(1)) {
    const Value* value = item->value();
    if (value == nullptr || value->type() != condition->operand(0)->type()) return std::nullopt;
    if (value->isNull()) continue;
    if (!range.low || value->compare(*range.low) < 0) range.low = *value;
    if (!range.high || value->compare(*range.high) > 0) range.high = *value;
  }
  return {{column, range}};
}

/// The partitions whose values pass the conditions that read nothing else.
Selection choosePartitions(const Scan& scan, size_t dataColumns, const Exprs& conditions,
                           const StatementContext& context) {
  const Batch partitions = scan.table->partitions();
  const size_t firstPartitionColumn = scan.table->schema().size() - partitions.columns.size();
  Batch values{.rowCount = partitions.rowCount};
  std::vector<ColumnId> ids;
  for (size_t i = dataColumns; i < scan.columns.size(); ++i) {
    values.columns.push_back(partitions.columns[scan.positions[i] - firstPartitionColumn]);
    ids.push_back(scan.columns[i].id);
  }
  Exprs decidable = conditions;
  const ColumnSet known(ids.begin(), ids.end());
  std::erase_if(decidable, [&](const ExprPtr& condition) {
    return !condition->isDeterministic() || !readsOnly(condition, known);
  });
  return Evaluator({Expr::conjunction(decidable)}, ids, context).select(values);
}

}  // namespace

Stream openOperator(const Scan& scan, const ColumnSet& /*needed*/, Execution& execution) {
  const size_t firstPartitionColumn = scan.table->schema().size() - scan.table->partitions().columns.size();
  const size_t dataColumns = std::ranges::lower_bound(scan.positions, firstPartitionColumn) - scan.positions.begin();
  const auto positionOf = [&](ColumnId id) -> size_t {
    return std::ranges::find(scan.columns, id, &Column::id) - scan.columns.begin();
  };
  const Exprs conditions = conjunctsOf(execution.scanCondition());
  const auto filter = std::make_shared<ScanFilter>();
  for (const ExprPtr& each : conditions) {
    if (const auto range = rangeOf(each);
        range && positionOf(range->first) < dataColumns && !scan.columns[positionOf(range->first)].type.isNested()) {
      filter->narrow(positionOf(range->first), range->second);
    }
    const auto bound =
        each->is(ExprKind::Call) ? execution.topNBounds.find(each->function().name) : execution.topNBounds.end();
    if (bound != execution.topNBounds.end() && positionOf(each->operand(0)->id()) < dataColumns)
      bound->second->alsoNarrow(filter, positionOf(each->operand(0)->id()));
  }
  const Selection chosen = choosePartitions(scan, dataColumns, conditions, execution.context());
  const std::shared_ptr<MorselSource> morsels = scan.table->scan({scan.positions, filter, scan.fieldUses}, chosen);
  return Stream::from(scan.columns, [table = scan.table, morsels, columnCount = scan.columns.size()]() -> Task {
    const std::shared_ptr<Morsel> morsel = morsels->next();
    if (!morsel) return nullptr;
    return [morsel, columnCount](Consumer& out) {
      const Evaluator::FetchColumn fetch = [&](size_t index) { return morsel->column(index); };
      while (const size_t rowCount = morsel->nextBatch()) out.pushLazily(rowCount, columnCount, fetch);
    };
  });
}

Stream openOperator(const Values& values, const ColumnSet& /*needed*/, Execution& /*execution*/) {
  return Stream::from(values.columns,
                      countedSource(1, [rows = values.rows](size_t, Consumer& out) { out.pushInSlices(rows); }));
}

Stream openOperator(const Range& range, const ColumnSet& /*needed*/, Execution& execution) {
  const StatementContext& context = execution.context();
  context.expectWork(range.count);
  const uint64_t taskCount = range.count / kRowsPerTask + (range.count % kRowsPerTask != 0 ? 1 : 0);
  return Stream::from({range.column}, countedSource(taskCount, [range, &context](size_t task, Consumer& out) {
                        const size_t count = std::min(kRowsPerTask, range.count - task * kRowsPerTask);
                        const auto numbers = Vector::flat(TypeKind::BigInt, count);
                        int64_t next = range.start + static_cast<int64_t>(task * kRowsPerTask) * range.step;
                        for (int64_t& number : std::span(numbers->mutableValues<int64_t>(), count))
                          number = std::exchange(next, next + range.step);
                        out.pushInSlices({{numbers}, count});
                        context.finishWork(count);
                      }));
}

}  // namespace osmia::engine

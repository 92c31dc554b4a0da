// The operators without inputs.

#include <algorithm>
#include <utility>

#include "executor/execution.h"
#include "executor/sort/top_n_bound.h"
#include "planner/optimizer/scan_conditions.h"

namespace osmia::engine {
namespace {

constexpr uint64_t kRowsPerTask = 16 * kBatchSize;

}  // namespace

Stream openOperator(const Scan& scan, const ColumnSet& /*needed*/, Execution& execution) {
  const size_t firstPartitionColumn = scan.table->schema().size() - scan.table->partitionColumnCount();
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
  const PartitionFilter chosen = partitionFilterOf(scan, conditions, execution.plans());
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

#include "core/vector/reshape.h"
#include "core/vector/vector_builder.h"
#include "executor/sort/row_order.h"
#include "executor/sort/top_n_bound.h"
#include "planner/optimizer/optimizer.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// One thread's best rows. They are gathered unsorted, and cut back to the best `count` whenever there are twice that.
class Candidates {
 public:
  Candidates(const Columns& layout, SortColumns keys, size_t count, TopNBound& bound, const PlanContext& plans)
      : layout_(layout),
        keys_(std::move(keys)),
        count_(count),
        bound_(bound),
        plans_(plans),
        rows_(typesOf(layout)),
        memory_(plans.statement()) {}

  void add(const Batch& batch) {
    beatsLast_ ? rows_.appendRows(batch, beatsLast_->select(batch)) : rows_.append(batch);
    memory_.resize(rows_.memoryBytes());
    if (rows_.size() < std::max<size_t>(2 * count_, 256)) return;
    const Batch best = takeBest();
    rows_.append(best);
    bound_.tighten(Value(*best.columns[keys_[0].position], count_ - 1));
    beatsLast_.emplace(Exprs{sortsBeforeRow(best, count_ - 1)}, idsOf(layout_), plans_.statement());
  }

  /// In order.
  Batch takeBest() {
    const Batch rows = rows_.finish();
    const Selection order = sortRows(RowOrder(rows, keys_), nullptr);
    return take(rows, Rows(order).first(std::min(count_, order.size())));
  }

 private:
  ExprPtr sortsBeforeRow(const Batch& rows, size_t row) const {
    ExprPtr condition;
    for (auto column = keys_.rbegin(); column != keys_.rend(); ++column) {
      const SortKey key{layout_[column->position].ref(), column->ascending, column->nullsFirst};
      const Value value(*rows.columns[column->position], row);
      const ExprPtr before = sortsBefore(key, value, false, true, plans_);
      condition =
          condition
              ? Expr::conjunction({sortsBefore(key, value, true, true, plans_), Expr::disjunction({before, condition})})
              : before;
    }
    return condition;
  }

  Columns layout_;
  SortColumns keys_;
  size_t count_;
  TopNBound& bound_;
  const PlanContext& plans_;
  BatchBuilder rows_;
  std::optional<Evaluator> beatsLast_;
  OperatorMemory memory_;
};

}  // namespace

Stream openOperator(const TopN& top, const ColumnSet& needed, Execution& execution) {
  PlanContext& plans = execution.plans();
  const auto bound = std::make_shared<TopNBound>(top.keys[0], plans);
  Plan input = top.input;
  if (top.keys[0].value->is(ExprKind::Column) && isRuleEnabled("runtime_filters", plans.statement())) {
    const std::string name = fmt::format("top_n_bound_{}", plans.newId());
    execution.topNBounds[name] = bound;
    // Below an Aggregate it would be too late: all rows have passed there before the first comes here.
    const auto hasAggregate = anyNode(input, [](const Plan& node) { return node.as<Aggregate>() != nullptr; });
    input =
        hasAggregate ? Filter{input, bound->condition(name)} : pushConditions(input, {bound->condition(name)}, plans);
  }
  InputLayout layout(plans);
  const SortColumns keys = addSortKeys(layout, top.keys);
  const Columns output = neededAmong(top.input.columns(), needed);
  const std::vector<size_t> positions = layout.add(output);

  std::deque<Candidates> workers;
  while (workers.size() < plans.statement().threadCount())
    workers.emplace_back(layout.columns(), keys, top.count, *bound, plans);
  run(execution.open(input, layout.assignments()), plans.statement(),
      [&](size_t worker, const Batch& batch) { workers[worker].add(batch); });
  for (size_t worker = 1; worker < workers.size(); ++worker) workers[0].add(workers[worker].takeBest());
  Stream stream = Stream::from(output, countedSource(1, [best = pickColumns(workers[0].takeBest(), positions)](
                                                            size_t, Consumer& out) { out.pushInSlices(best); }));
  stream.isSorted = true;
  return stream;
}

}  // namespace osmia::engine

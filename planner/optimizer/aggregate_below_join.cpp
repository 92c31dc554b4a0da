#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {

/// Aggregate(Join(big, small)) => Aggregate(Join(Aggregate(big), small)), when the aggregates read only the big side
/// and it has few distinct values in the columns that the join and the keys read. The join then sees a row for each
/// of those instead of every row. A state that the join repeats is merged as often, just as its rows would have been.
std::optional<Plan> aggregateBelowJoin(const Aggregate& aggregate, RuleContext& context) {
  constexpr double kLeastReduction = 16;
  constexpr double kMostGroups = 100'000;  // So that the extra table stays in the CPU's cache.
  const auto* join = aggregate.input.as<Join>();
  if (join == nullptr || join->keepsUnmatchedRight() || !join->outputsLeft() || join->kind == JoinKind::Single)
    return std::nullopt;
  const auto isDeterministic = [](const Plan& plan) {
    return std::ranges::all_of(plan.expressions(), &Expr::isDeterministic);
  };
  const Exprs callInputs = Plan(Aggregate{join->left, {}, aggregate.calls}).expressions();
  const ColumnSet left = join->left.columnIds();
  if (!std::ranges::all_of(callInputs, [&](const ExprPtr& input) { return readsOnly(input, left); }))
    return std::nullopt;
  if (!isDeterministic(aggregate) || !isDeterministic(aggregate.input)) return std::nullopt;

  ColumnSet readAbove;
  for (const ExprPtr& expr : aggregate.input.expressions()) collectColumns(expr, readAbove);
  for (const Assignment& key : aggregate.keys) collectColumns(key.value, readAbove);
  Aggregate below{join->left, passThrough(join->left.columns())};
  std::erase_if(below.keys, [&](const Assignment& key) { return !readAbove.contains(key.column.id); });
  const double groups = context.estimator.rowsOf(below);
  const double rows = std::min(context.estimator.rowsOf(join->left), context.estimator.rowsOf(aggregate.input));
  if (below.keys.empty() || groups > kMostGroups || groups * kLeastReduction > rows) return std::nullopt;

  Aggregate above = aggregate;
  for (AggregateCall& call : above.calls) below.calls.push_back(splitOffEarlierStep(call, context.plans));
  Join moved = *join;
  moved.left = aggregateBelowJoin(below, context).value_or(below);
  above.input = moved;
  return above;
}

}  // namespace osmia::engine

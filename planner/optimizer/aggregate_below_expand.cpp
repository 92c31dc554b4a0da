#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {

/// Aggregate(Expand(rows)) => Aggregate(Expand(Aggregate(rows))). ROLLUP and CUBE then repeat the finest groups for
/// each grouping set, instead of every row.
std::optional<Plan> aggregateBelowExpand(const Aggregate& aggregate, RuleContext& context) {
  const auto* expand = aggregate.input.as<Expand>();
  if (expand == nullptr || aggregate.keys.empty()) return std::nullopt;
  const ColumnSet unexpanded = expand->input.columnIds();
  const auto isBelow = [&](const ExprPtr& value) { return value->isDeterministic() && readsOnly(value, unexpanded); };
  if (!std::ranges::all_of(Plan(Aggregate{expand->input, {}, aggregate.calls}).expressions(), isBelow) ||
      !std::ranges::all_of(aggregate.input.expressions(), isBelow))
    return std::nullopt;

  Aggregate below{expand->input};
  ExprMap<ExprPtr> keyOfValue;
  const auto readFromBelow = [&](const ExprPtr& value) {
    if (value->is(ExprKind::Literal)) return value;
    ExprPtr& key = keyOfValue[value];
    if (!key) key = below.keys.emplace_back(context.plans.assign(value, "key")).column.ref();
    return key;
  };
  Expand moved = *aggregate.input.mapExpressions(readFromBelow).as<Expand>();
  Aggregate above = aggregate;
  for (Assignment& key : above.keys) {
    if (!readsAny(key.value, unexpanded)) continue;
    if (!isBelow(key.value)) return std::nullopt;
    key.value = readFromBelow(key.value);
  }
  // With more sets, the extra step costs little beside them even if it merges no rows.
  const bool hasManySets = expand->valueLists.size() > 2 && !aggregate.calls.empty();
  if (below.keys.empty() ||
      (!hasManySets && 2 * context.estimator.rowsOf(below) > context.estimator.rowsOf(expand->input)))
    return std::nullopt;
  for (AggregateCall& call : above.calls) below.calls.push_back(splitOffEarlierStep(call, context.plans));
  moved.input = below;
  above.input = moved;
  return above;
}

}  // namespace osmia::engine

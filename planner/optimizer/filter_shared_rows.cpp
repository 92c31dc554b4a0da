#include <algorithm>

#include "functions/expression/test_order.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// Adds what each scan of the shared rows asks of them, in terms of the shared plan's own columns.
void collectDemands(const Plan& plan, uint32_t id, const ExprPtr& condition, Exprs& demands) {
  if (const auto* scan = plan.as<SharedScan>(); scan != nullptr && scan->id == id) {
    std::unordered_map<ColumnId, ExprPtr> sources;
    for (size_t i = 0; i < scan->columns.size(); ++i) sources.emplace(scan->columns[i].id, scan->sources[i].ref());
    const ExprPtr demand = substituteColumns(condition, sources);
    if (std::ranges::none_of(demands, [&](const ExprPtr& known) { return *known == *demand; }))
      demands.push_back(demand);
  }
  const auto* filter = plan.as<Filter>();
  // Only plain tests, and so no OR that this rule has made: along a chain of shared plans those would double each time.
  Exprs tests = filter != nullptr ? conjunctsOf(filter->condition) : Exprs();
  std::erase_if(tests, [](const ExprPtr& each) { return !isPlainTest(*each); });
  for (const Plan& input : plan.inputs()) collectDemands(input, id, Expr::conjunction(tests), demands);
}

}  // namespace

/// A WITH query that is computed once need not make the rows that every one of its uses would drop.
std::optional<Plan> filterSharedRows(const Share& share, RuleContext& context) {
  Exprs demands;
  collectDemands(share.right, share.id, booleanLiteral(true), demands);
  if (demands.empty()) return std::nullopt;
  // Column by column, since a condition on a grouping key can go further down than one on a sum.
  Exprs conditions;
  for (const Column& column : share.left.columns())
    conditions.push_back(impliedFor(Expr::disjunction(demands), {column.id}));
  return Share{share.id, pushConditions(share.left, conditions, context.plans), share.right};
}

}  // namespace osmia::engine

#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// x >= a AND x <= b => between_constants(x, a, b), which is one pass of one SIMD kernel.
void fuseRanges(Exprs& conditions, const PlanContext& context) {
  const auto inclusiveBound = [](const ExprPtr& condition, char direction) -> std::optional<ColumnComparison> {
    std::optional<ColumnComparison> test = condition ? asColumnComparison(condition) : std::nullopt;
    if (!test || test->comparison[0] != direction) return std::nullopt;
    const Type& type = test->column->type();
    const bool isInclusive = test->comparison.size() == 2;
    if (type.is(TypeKind::Double) && isInclusive && !std::isnan(test->constant.asDouble())) return test;
    if (!type.isHeldAsInteger()) return std::nullopt;
    const Int128 bound = test->constant.asInt128() + (isInclusive ? 0 : direction == '>' ? 1 : -1);
    test->constant = Value::integer(bound, type);
    return test->constant.asInt128() == bound ? test : std::nullopt;
  };
  for (ExprPtr& first : conditions) {
    const std::optional<ColumnComparison> low = inclusiveBound(first, '>');
    for (size_t i = 0; low && i < conditions.size(); ++i) {
      const std::optional<ColumnComparison> high = inclusiveBound(conditions[i], '<');
      if (!high || high->column->id() != low->column->id()) continue;
      first =
          context.call("between_constants", {low->column, Expr::literal(low->constant), Expr::literal(high->constant)});
      conditions[i] = nullptr;
      break;
    }
  }
  std::erase(conditions, nullptr);
}

bool isCheap(const ExprPtr& condition) {
  return asColumnComparison(condition) || condition->isCall("between_constants");
}

}  // namespace

/// Puts comparisons with constants first, since each condition sees only the rows that passed those before it. The
/// others keep their order, for one may guard the next.
std::optional<Plan> orderConditions(const Filter& filter, RuleContext& context) {
  Exprs conditions = conjunctsOf(filter.condition);
  if (conditions.size() < 2 || !filter.condition->isDeterministic()) return std::nullopt;
  fuseRanges(conditions, context.plans);
  std::stable_partition(conditions.begin(), conditions.end(), isCheap);
  return filtered(filter.input, conditions);
}

}  // namespace osmia::engine

#include <cmath>

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

enum class RangeEnd : uint8_t { Lower, Upper };

/// The condition as `column >= constant`, or as `column <= constant` for the upper end, if it can be put so.
std::optional<ColumnComparison> inclusiveBound(const ExprPtr& condition, RangeEnd end) {
  std::optional<ColumnComparison> test = condition ? asColumnComparison(condition) : std::nullopt;
  if (!test || test->comparison == FunctionId::Equal || test->isLowerBound() != (end == RangeEnd::Lower))
    return std::nullopt;
  const Type& type = test->column->type();
  const bool isInclusive = !test->isStrict();
  if (type.is(TypeKind::Double) && isInclusive && !std::isnan(test->constant.asDouble())) return test;
  if (!type.isHeldAsInteger()) return std::nullopt;
  const Int128 bound = test->constant.asInt128() + (isInclusive ? 0 : end == RangeEnd::Lower ? 1 : -1);
  test->constant = Value::integer(bound, type);
  return test->constant.asInt128() == bound ? test : std::nullopt;
}

}  // namespace

/// x >= a AND x <= b => between_constants(x, a, b), which is one pass of one SIMD kernel.
std::optional<Plan> fuseRanges(const Filter& filter, RuleContext& context) {
  Exprs conditions = conjunctsOf(filter.condition);
  if (conditions.size() < 2 || !filter.condition->isDeterministic()) return std::nullopt;
  for (size_t lowAt = 0; lowAt < conditions.size(); ++lowAt) {
    const std::optional<ColumnComparison> low = inclusiveBound(conditions[lowAt], RangeEnd::Lower);
    for (size_t highAt = 0; low && highAt < conditions.size(); ++highAt) {
      const std::optional<ColumnComparison> high = inclusiveBound(conditions[highAt], RangeEnd::Upper);
      if (!high || high->column->id() != low->column->id()) continue;
      // It takes the earlier place, since either may guard a condition between them.
      conditions[std::min(lowAt, highAt)] = context.plans.call(
          "between_constants", {low->column, Expr::literal(low->constant), Expr::literal(high->constant)});
      conditions[std::max(lowAt, highAt)] = nullptr;
      break;
    }
  }
  std::erase(conditions, nullptr);
  return filtered(filter.input, conditions);
}

}  // namespace osmia::engine

#include "executor/join/range_tests.h"

#include <algorithm>
#include <cmath>

#include "functions/expression/evaluator.h"

namespace osmia::engine {
namespace {

ExprPtr doubleLiteral(double value) { return Expr::literal(Value::floating(value)); }

/// How far subtraction in some type can be trusted.
struct Arithmetic {
  /// Between values in this range it neither wraps around nor overflows.
  double least;
  double greatest;
  /// More than the error of rounding it, and of doing it again in DOUBLE.
  double relativeError = 0x1p-48;
  double absoluteError = 0;
};

std::optional<Arithmetic> arithmeticOf(const Type& type) {
  if (type.is(TypeKind::Int) || type.is(TypeKind::Date)) return Arithmetic{-0x1p26, 0x1p31 - 0x1p26 - 1};
  if (type.is(TypeKind::BigInt)) return Arithmetic{-0x1p61, 0x1p62};
  if (type.is(TypeKind::Double)) return Arithmetic{-1e300, 1e300};
  if (type.is(TypeKind::Float)) return Arithmetic{-1e37, 1e37, 0x1p-20};
  if (type.is(TypeKind::Decimal)) return Arithmetic{-1e39, 1e39, 0x1p-48, 1e-6};
  return std::nullopt;
}

class RangeTestFinder {
 public:
  RangeTestFinder(const ColumnSet& left, const ColumnSet& right, const PlanContext& plans)
      : left_(left), right_(right), plans_(plans) {}

  std::vector<RangeTest> tests;

  void look(const Expr& condition) {
    if (!condition.isDeterministic()) return;
    if (condition.isCall(FunctionId::BetweenConstants)) {
      addBand(condition.operand(0), condition.operand(1), false);
      addBand(condition.operand(0), condition.operand(2), true);
      return;
    }
    const bool isLess = condition.isCall(FunctionId::Less) || condition.isCall(FunctionId::LessOrEqual);
    const bool isGreater = condition.isCall(FunctionId::Greater) || condition.isCall(FunctionId::GreaterOrEqual);
    if (!isLess && !isGreater) return;

    const ExprPtr& lesser = condition.operand(isLess ? 0 : 1);
    const ExprPtr& greater = condition.operand(isLess ? 1 : 0);
    if (greater->is(ExprKind::Literal)) return addBand(lesser, greater, true);
    if (lesser->is(ExprKind::Literal)) return addBand(greater, lesser, false);
    if (lesser->type() != greater->type()) return;

    const bool allowsEqual = condition.isCall(FunctionId::LessOrEqual) || condition.isCall(FunctionId::GreaterOrEqual);
    if (isFrom(lesser, right_) && isFrom(greater, left_)) tests.push_back({greater, lesser, true, allowsEqual});
    if (isFrom(lesser, left_) && isFrom(greater, right_)) tests.push_back({lesser, greater, false, allowsEqual});
  }

 private:
  static bool isFrom(const ExprPtr& value, const ColumnSet& side) {
    return readsOnly(value, side) && readsAny(value, side);
  }

  /// For `value <= bound`, or `value >= bound`, where the value may be a difference of the two sides.
  void addBand(const ExprPtr& value, const ExprPtr& bound, bool isUpperBound) {
    if (!arithmeticOf(value->type()) || value->type().is(TypeKind::Date) || bound->value()->isNull()) return;
    const double limit = evaluateConstant(plans_.cast(bound, TypeKind::Double), plans_.statement()).asDouble();
    if (!std::isfinite(limit)) return;
    if (!value->isCall(FunctionId::Abs)) return addDifference(*value, limit, isUpperBound);
    if (!isUpperBound) return;
    addDifference(*value->operand(0), limit, true);
    addDifference(*value->operand(0), -limit, false);
  }

  void addDifference(const Expr& difference, double limit, bool isUpperBound) {
    if (!difference.isCall(FunctionId::Subtract) && !difference.isCall(FunctionId::DateDiff)) return;
    const ExprPtr& minuend = difference.operand(0);
    const ExprPtr& subtrahend = difference.operand(1);
    if (!arithmeticOf(minuend->type()) || !arithmeticOf(subtrahend->type())) return;
    if (isFrom(minuend, left_) && isFrom(subtrahend, right_)) addShifted(minuend, subtrahend, -limit, !isUpperBound);
    if (isFrom(minuend, right_) && isFrom(subtrahend, left_)) addShifted(subtrahend, minuend, limit, isUpperBound);
  }

  /// `right <= left + shift`, or with `>=`. The test may pass too much, since the join still applies its own condition,
  /// but never too little. So it is widened by any error of rounding, and passes all values that might overflow.
  void addShifted(const ExprPtr& left, const ExprPtr& right, double shift, bool rightIsLess) {
    const Arithmetic arithmetic = *arithmeticOf(left->type());
    const double outwards = rightIsLess ? 1 : -1;
    const auto unlessRisky = [&](const ExprPtr& value, const ExprPtr& usual, double instead) {
      const ExprPtr isRisky = Expr::disjunction({plans_.call("<", {value, doubleLiteral(arithmetic.least)}),
                                                 plans_.call(">", {value, doubleLiteral(arithmetic.greatest)})});
      return Expr::caseWhen({isRisky, doubleLiteral(instead), usual});
    };

    const ExprPtr leftValue = asDouble(left);
    const ExprPtr errorOfValue =
        plans_.call("*", {plans_.call("abs", {leftValue}), doubleLiteral(outwards * arithmetic.relativeError)});
    const double errorOfShift = outwards * (std::abs(shift) * arithmetic.relativeError + arithmetic.absoluteError);
    const ExprPtr edge =
        plans_.call("+", {plans_.call("+", {leftValue, doubleLiteral(shift + errorOfShift)}), errorOfValue});
    const ExprPtr rightValue = asDouble(right);
    tests.push_back({unlessRisky(leftValue, edge, outwards * HUGE_VAL),
                     unlessRisky(rightValue, rightValue, -outwards * HUGE_VAL), rightIsLess, true});
  }

  ExprPtr asDouble(const ExprPtr& value) const {
    return plans_.cast(value->type().is(TypeKind::Date) ? plans_.call("unix_date", {value}) : value, TypeKind::Double);
  }

  const ColumnSet& left_;
  const ColumnSet& right_;
  const PlanContext& plans_;
};

}  // namespace

std::vector<RangeTest> findRangeTests(const Exprs& conditions, const ColumnSet& left, const ColumnSet& right,
                                      const PlanContext& plans) {
  RangeTestFinder finder(left, right, plans);
  for (const ExprPtr& condition : conditions) finder.look(*condition);
  const std::vector<RangeTest>& tests = finder.tests;
  if (tests.size() <= 2) return tests;

  // Two opposite tests that stand side by side are most likely the two ends of one range.
  const auto pair = std::ranges::adjacent_find(tests, std::not_equal_to(), &RangeTest::rightIsLess);
  const auto first = pair == tests.end() ? tests.begin() : pair;
  return {first, first + 2};
}

}  // namespace osmia::engine

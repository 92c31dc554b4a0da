#include <gtest/gtest.h>

#include <random>

#include "functions/expression/evaluator.h"
#include "functions/operators/constant_divisor.h"
#include "functions/registry/function_registry.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

VectorPtr columnOf(const std::vector<Value>& samples) {
  constexpr size_t kRows = 333;
  VectorBuilder builder(samples[0].type());
  for (size_t row = 0; row < kRows; ++row) builder.appendRow(*samples[row * row / 3 % samples.size()].vector(), 0);
  return builder.finish();
}

bool holds(std::string_view relation, int order) {
  return relation.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string_view::npos;
}

/// Checks both ways of running a predicate on column 0 against a test of one value at a time.
void expectRows(const ExprPtr& predicate, const VectorPtr& column, const std::function<bool(const Value&)>& passes) {
  const TestContext context;
  Evaluator evaluator({predicate}, {0}, context.statement);
  const Batch batch{{column}, column->size()};
  const VectorPtr truths = evaluator.evaluate(batch).columns[0];
  std::vector<uint32_t> expected;
  for (uint32_t row = 0; row < column->size(); ++row) {
    ASSERT_EQ(truths->isNull(row), column->isNull(row));
    if (column->isNull(row)) continue;
    if (passes(Value(*column, row))) expected.push_back(row);
    ASSERT_EQ(truths->at<int8_t>(row) != 0, passes(Value(*column, row)));
  }
  const Selection selected = evaluator.select(batch);
  EXPECT_EQ(std::vector<uint32_t>(selected.begin(), selected.end()), expected);
}

void checkPredicates(std::vector<Value> samples) {
  const TestContext context;
  const std::vector<Value> constants = samples;
  samples.push_back(Value::null(samples[0].type()));
  const VectorPtr column = columnOf(samples);
  const ExprPtr input = Expr::column(0, column->type());
  const Value& other = constants[1];
  for (const Value& constant : constants) {
    const ExprPtr literal = Expr::literal(constant);
    for (const char* relation : {"=", "<>", "<", "<=", ">", ">="}) {
      SCOPED_TRACE(column->type().toString() + " " + relation);
      expectRows(bindCall(relation, {input, literal}, context.statement), column,
                 [&](const Value& value) { return holds(relation, value.compare(constant)); });
      expectRows(bindCall(relation, {literal, input}, context.statement), column,
                 [&](const Value& value) { return holds(relation, constant.compare(value)); });
    }
    expectRows(bindCall("between_constants", {input, Expr::literal(other), literal}, context.statement), column,
               [&](const Value& value) { return value.compare(other) >= 0 && value.compare(constant) <= 0; });
    expectRows(bindCall("in", {input, Expr::literal(other), literal}, context.statement), column,
               [&](const Value& value) { return value == other || value == constant; });
  }
}

TEST(Predicates, AgreeWithTheOrderOfIntegers) {
  for (const Type type : {TypeKind::TinyInt, TypeKind::SmallInt, TypeKind::Int, TypeKind::BigInt}) {
    const Int128 limit = Int128{1} << (8 * type.width() - 1);
    std::vector<Value> samples;
    for (const Int128 number : {-limit, Int128{-1}, Int128{0}, Int128{1}, limit - 2, limit - 1}) {
      samples.push_back(Value::integer(number, type));
    }
    checkPredicates(samples);
  }
}

TEST(Predicates, AgreeWithTheOrderOfDoubles) {
  std::vector<Value> samples;
  for (const double number : {-1.5, -0.0, 0.0, 5e-324, 2.0, HUGE_VAL}) samples.push_back(Value::floating(number));
  checkPredicates(samples);
  for (const double number : {-HUGE_VAL, std::nan(""), -std::nan("")}) samples.push_back(Value::floating(number));
  checkPredicates(samples);
}

TEST(Predicates, AgreeWithTheOrderOfStrings) {
  std::vector<Value> samples;
  for (const char* text : {"", "a", "twelve bytes", "twelve bytez", "twelve bytes and more", "twelve bytes and less"}) {
    samples.push_back(Value::string(text));
  }
  checkPredicates(samples);
}

TEST(ConstantDivisor, AgreesWithDivision) {
  std::mt19937_64 random(1);
  const auto anySize = [&] { return static_cast<int64_t>(random()) >> random() % 64; };
  std::vector<int64_t> divisors{INT64_MAX};
  for (int bit = 1; bit < 63; ++bit) {
    const int64_t power = int64_t{1} << bit;
    divisors.insert(divisors.end(), {power, power + 1, power + (anySize() & (power - 1))});
  }
  for (const int64_t divisor : divisors) {
    const int64_t lastMultiple = INT64_MAX / divisor * divisor;
    for (const int64_t dividend : {INT64_MIN, INT64_MAX, lastMultiple, lastMultiple - 1, -divisor, anySize()}) {
      ASSERT_EQ(ConstantDivisor(divisor).quotient(dividend), dividend / divisor) << dividend << " / " << divisor;
      ASSERT_EQ(ConstantDivisor(divisor).remainder(dividend), dividend % divisor) << dividend << " % " << divisor;
    }
  }
}

}  // namespace
}  // namespace osmia::engine

#include "functions/expression/test_order.h"

#include <algorithm>

namespace osmia::engine {

bool isPlainTest(const Expr& condition) {
  if (!condition.is(ExprKind::Call)) return false;
  const auto isAtHand = [](const ExprPtr& value) {
    return value->is(ExprKind::Column) || value->is(ExprKind::Literal);
  };
  return propertiesOf(condition.function().id).isCheapTest && !condition.mayFail() &&
         std::ranges::all_of(condition.operands(), isAtHand);
}

TestOrder::TestOrder(const Expr& conjunction) {
  while (tests_.size() < conjunction.operands().size()) tests_.push_back({tests_.size()});
  if (!conjunction.isDeterministic()) return;  // With a seed, rand() gives each row its value by position.
  const auto isPlain = [&](const Test& test) { return isPlainTest(*conjunction.operand(test.operand)); };
  plainCount_ = std::ranges::stable_partition(tests_, isPlain).begin() - tests_.begin();
}

std::span<TestOrder::Test> TestOrder::next() {
  constexpr size_t kBatchesPerReview = 16;
  if (++batchCount_ % kBatchesPerReview != 0) return tests_;
  const std::span plain = std::span(tests_).first(plainCount_);
  // One that no row has reached counts as passing them all.
  std::ranges::stable_sort(plain, {}, [](const Test& test) { return (test.rowsPassed + 1) / (test.rowsTested + 1); });
  for (Test& test : plain) test = {test.operand, test.rowsTested / 2, test.rowsPassed / 2};
  return tests_;
}

}  // namespace osmia::engine

#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// Whether a condition is a cheap test of columns and constants that cannot fail, so that it may run at any time.
bool isPlainTest(const Expr& condition);

/// The order in which to test the operands of an AND. Plain tests come first, and among them those that have been
/// dropping the most rows. The others keep their order, for one may guard the next.
class TestOrder {
 public:
  struct Test {
    size_t operand;
    double rowsTested = 0;
    double rowsPassed = 0;
  };

  explicit TestOrder(const Expr& conjunction);

  /// For one batch, whose outcomes the caller adds to the counts.
  std::span<Test> next();

 private:
  std::vector<Test> tests_;
  size_t plainCount_ = 0;
  size_t batchCount_ = 0;
};

}  // namespace osmia::engine

#pragma once

#include "planner/plan/plan.h"

namespace osmia::engine {

/// An inequality between a value of a join's right row and one of its left row, which have the same type.
struct RangeTest {
  ExprPtr left;
  ExprPtr right;
  bool rightIsLess;
  bool allowsEqual;
};

/// At most two that every pair must pass that passes the conditions; if possible one in each direction, as for BETWEEN.
/// They come from plain inequalities, and from bands such as `abs(a.x - b.x) < 5` or `datediff(a.d, b.d) <= 7`.
std::vector<RangeTest> findRangeTests(const Exprs& conditions, const ColumnSet& left, const ColumnSet& right,
                                      const PlanContext& plans);

}  // namespace osmia::engine

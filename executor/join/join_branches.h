#pragma once

#include "planner/plan/operators.h"

// Conditions that have no keys as a whole, but fall into branches that each have some.
namespace osmia::engine {

struct JoinBranch {
  /// Values that are equal for each pair of rows that is of this branch, and perhaps for others. The residual has what
  /// such a pair must still pass.
  JoinKeys keys;
  /// Whether it is worth indexing only once a left row has all of its keys.
  bool isRare = false;
  /// Whether it only finds pairs whose mark is NULL or false.
  bool onlyMeetsNulls = false;
};

/// For `a.x = b.x OR a.y = b.y`, or `a.x IN (b.x, b.y)`. A pair that passes the condition is of exactly one branch: the
/// first that it passes. None if some branch has neither an equality nor an inequality of the two sides.
std::vector<JoinBranch> branchesOfDisjunction(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right,
                                              const PlanContext& plans);

/// For the test of `(x, y) IN (SELECT a, b ...)`, which is true or NULL if in each column the two are equal, or the
/// left one is NULL, or the right one is. So there is a branch for each way to choose among those three. All such pairs
/// are of some branch, and those for which it is true of the first.
std::vector<JoinBranch> branchesOfRowComparison(const JoinKeys& compared, const PlanContext& plans);

}  // namespace osmia::engine

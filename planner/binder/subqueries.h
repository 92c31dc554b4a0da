#pragma once

#include "planner/plan/operators.h"

// Subqueries run as joins.

namespace osmia::engine {

struct PendingSubquery {
  Column result;
  Plan plan;
  /// What some row must satisfy: TRUE for EXISTS, the equalities for IN. Null for a scalar subquery, whose plan gives
  /// the result.
  ExprPtr test;
  /// As in ast::Subquery.
  std::string text;

  /// The columns from outside that it reads.
  ColumnSet outerColumns() const;
};

/// Joins to `plan` the pending subqueries whose results `exprs` read, and takes them off the list.
Plan joinSubqueries(Plan plan, const Exprs& exprs, std::vector<PendingSubquery>& pending, PlanContext& context);

/// The rows of `plan` for which a condition with subqueries holds.
Plan filterWithSubqueries(Plan plan, const ExprPtr& condition, std::vector<PendingSubquery>& pending,
                          PlanContext& context);

}  // namespace osmia::engine

#pragma once

#include "planner/binder/canonical_form.h"
#include "planner/binder/expression_binder.h"

namespace osmia::engine {

/// The step from a query's input rows to its groups.
class Grouping {
 public:
  /// `sets` holds positions in `keys`, and is empty for a plain GROUP BY. It takes the pending aggregates and
  /// groupings. `inputNames` name the input's columns in errors.
  Grouping(const Plan& input, const Exprs& keys, const std::vector<std::vector<size_t>>& sets, PendingParts& pending,
           const NamedValues& inputNames, PlanContext& context);

  const Plan& plan() const { return plan_; }

  /// An expression over the input's rows as one over the groups. Throws if it reads a column that is not grouped.
  ExprPtr rewrite(const ExprPtr& expr) const;
  /// The same for the outer columns that a subquery reads.
  void rewrite(PendingSubquery& subquery) const;

 private:
  ExprPtr readingKeys(const ExprPtr& expr) const;
  Plan readingKeys(const Plan& plan) const;
  void checkGrouped(const ColumnSet& columns) const;
  ColumnSet matchRepeatedSubqueries(const Exprs& keys, const std::vector<PendingSubquery>& subqueries);
  std::vector<size_t> keysOf(const PendingGrouping& grouping) const;
  Plan expandSets(const Plan& input, const std::vector<std::vector<bool>>& sets,
                  const std::vector<PendingGrouping>& groupings);

  PlanContext& context_;
  const NamedValues& inputNames_;
  ColumnSet ungrouped_;
  Assignments keys_;
  mutable CanonicalForms forms_;
  /// From the canonical form of each key to its place in `keys_`.
  ExprMap<size_t> positionOfKey_;
  /// The keys' columns in the groups.
  Columns keyColumns_;
  Plan plan_;
};

/// An Aggregate whose calls may be DISTINCT, as one that first groups by their arguments as well.
Plan aggregateWithDistinct(const Plan& input, const Assignments& keys, const std::vector<PendingAggregate>& aggregates,
                           PlanContext& context);

}  // namespace osmia::engine

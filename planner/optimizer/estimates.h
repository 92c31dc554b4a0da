#pragma once

#include "planner/plan/operators.h"

namespace osmia::engine {

/// Guesses how many rows plans give, from the tables' statistics. Values are taken to be spread evenly and columns to
/// be independent.
class Estimator {
 public:
  double rowsOf(const Plan& plan);
  /// The rows of all its scans together.
  double rowsReadBy(const Plan& plan);

  /// How many distinct combinations of values there are in a plan's rows.
  double distinctOf(const Exprs& values, const Plan& plan);
  /// The same among `rows` rows, whose columns come from plans that rowsOf() has seen.
  double distinctOf(const Exprs& values, double rows) const;

  /// The fraction of the pairs of rows that a join's condition keeps.
  double joinSelectivity(const JoinKeys& keys, double leftRows, double rightRows) const;

 private:
  struct ColumnFacts {
    double distinct;
    bool isCounted = false;  ///< If not, `distinct` is only the most that there can be.
    std::optional<double> least;
    std::optional<double> greatest;
  };

  double estimate(const Scan& scan);
  double estimate(const Join& join);
  double estimate(const Project& project);
  double estimate(const Aggregate& aggregate);
  double estimate(const UnionAll& all);
  double estimate(const Share& share);
  double estimate(const SharedScan& scan);
  double estimateOther(const Plan& plan);
  /// The facts of a value among `rows` rows, or in the table that it comes from.
  ColumnFacts factsOf(const ExprPtr& value, double rows) const;
  double selectivity(const ExprPtr& condition, double rows) const;
  double rangeSelectivity(const Expr& comparison) const;

  /// The Plan keeps the key's address from being used again.
  std::unordered_map<const void*, std::pair<Plan, double>> rows_;
  std::unordered_map<ColumnId, ColumnFacts> columns_;
};

}  // namespace osmia::engine

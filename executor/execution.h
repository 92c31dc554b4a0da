#pragma once

#include <deque>

#include "executor/pipeline/profile.h"
#include "planner/plan/operators.h"

namespace osmia::engine {

class RowStore;
class TopNBound;

/// Turns a plan into a stream, from the leaves up. An operator that needs all of its input runs that input there and
/// then, so what comes later can adapt to what was found: a join knows its right side before it opens the left.
class Execution {
 public:
  Execution(PlanContext& plans, bool isProfiled) : plans_(plans), isProfiled_(isProfiled) {}

  PlanContext& plans() const { return plans_; }
  const StatementContext& context() const { return plans_.statement(); }
  /// What the Filter right above the scan that is being opened will test, or TRUE.
  const ExprPtr& scanCondition() const { return scanCondition_; }

  /// A stream that has at least those of the plan's columns that are `needed`.
  Stream open(const Plan& plan, const ColumnSet& needed);
  /// A stream with just these columns, in this order.
  Stream open(const Plan& plan, const Assignments& columns);
  /// The same for the rows that pass a condition.
  Stream open(const Plan& plan, const ExprPtr& condition, const Assignments& columns);

  /// The plan as it has been run, with its measurements.
  std::vector<std::string> explain() const;

  struct SharedRows {
    std::shared_ptr<const RowStore> rows;
    Columns layout;
  };
  /// What the Shares that have been opened hold, by id.
  std::unordered_map<uint32_t, SharedRows> sharedRows;
  /// The bounds that top-N operators have pushed towards scans, by the name of their condition.
  std::unordered_map<std::string, std::shared_ptr<TopNBound>> topNBounds;

 private:
  PlanContext& plans_;
  bool isProfiled_;
  ExprPtr scanCondition_ = booleanLiteral(true);
  std::deque<OperatorProfile> profiles_;
  /// The operators that were opened for the one that is being opened, in that order.
  std::vector<Plan> opened_;
  std::unordered_map<const void*, const OperatorProfile*> profileOfNode_;
};

// Each operator's own code.
Stream openOperator(const Scan& scan, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Values& values, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Range& range, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Filter& filter, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Project& project, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Generate& generate, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Expand& expand, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Join& join, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Aggregate& aggregate, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Window& window, const ColumnSet& needed, Execution& execution);
Stream openOperator(const TopPerGroup& top, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Sort& sort, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Limit& limit, const ColumnSet& needed, Execution& execution);
Stream openOperator(const TopN& top, const ColumnSet& needed, Execution& execution);
Stream openOperator(const UnionAll& all, const ColumnSet& needed, Execution& execution);
Stream openOperator(const Share& share, const ColumnSet& needed, Execution& execution);
Stream openOperator(const SharedScan& scan, const ColumnSet& needed, Execution& execution);

/// Runs the plan, and puts its rows among the execution's shared ones.
void computeSharedRows(const SharedPlan& shared, Execution& execution);

/// Keeps the rows that pass the condition, and computes the assignments for them.
Stream filterAndProject(Stream input, const ExprPtr& condition, const Assignments& assignments,
                        const StatementContext& context);

Columns neededAmong(const Columns& columns, const ColumnSet& needed);
Columns columnsOf(const Assignments& assignments);

/// The columns of `batch` at these positions.
Batch pickColumns(const Batch& batch, const std::vector<size_t>& positions);

/// Lays out the columns that an operator takes from its input.
class InputLayout {
 public:
  explicit InputLayout(PlanContext& plans) : plans_(plans) {}

  /// Returns the value's position. Equal values share one.
  size_t add(const ExprPtr& value);
  std::vector<size_t> add(const Exprs& values);
  std::vector<size_t> add(const Columns& columns) { return add(valuesOf(passThrough(columns))); }
  /// Gives each value a position of its own, as keys need in order to stand first.
  void addKeys(const Exprs& values);

  const Assignments& assignments() const { return assignments_; }
  Columns columns() const { return columnsOf(assignments_); }
  std::vector<Type> types() const { return typesOf(columns()); }

 private:
  PlanContext& plans_;
  Assignments assignments_;
  ExprMap<size_t> positionOf_;
};

}  // namespace osmia::engine

#include "executor/execution.h"

#include <algorithm>
#include <utility>

#include "planner/plan/explain.h"

namespace osmia::engine {

Stream Execution::open(const Plan& plan, const ColumnSet& needed) {
  context().checkCancelled();
  const auto openRoot = [&] { return plan.visit([&](const auto& op) { return openOperator(op, needed, *this); }); };
  if (!isProfiled_) return openRoot();

  OperatorProfile* consumer = ProfileScope::current();
  OperatorProfile& profile = profiles_.emplace_back();
  const ProfileScope scope(&profile);
  std::vector<Plan> siblings = std::exchange(opened_, {});
  Stream stream = openRoot();
  stream.addTransform(meter(profile, consumer), stream.layout);

  // Operators may have added conditions to their inputs, so the tree is put together again from what was opened.
  if (plan.as<Join>() != nullptr) std::ranges::reverse(opened_);
  size_t next = 0;
  siblings.push_back(
      opened_.size() == plan.inputs().size() ? plan.mapInputs([&](const Plan&) { return opened_[next++]; }) : plan);
  profileOfNode_[siblings.back().identity()] = &profile;
  opened_ = std::move(siblings);
  return stream;
}

Stream Execution::open(const Plan& plan, const Assignments& columns) {
  // A filter and the projection above it are one step, in which they share their common parts.
  const Filter* filter = isProfiled_ ? nullptr : plan.as<Filter>();
  return filter != nullptr ? open(filter->input, filter->condition, columns)
                           : open(plan, booleanLiteral(true), columns);
}

Stream Execution::open(const Plan& plan, const ExprPtr& condition, const Assignments& columns) {
  ColumnSet needed = columnsOf(condition);
  for (const Assignment& column : columns) collectColumns(column.value, needed);
  if (plan.as<Scan>() != nullptr) scanCondition_ = condition;
  Stream input = open(plan, needed);
  scanCondition_ = booleanLiteral(true);
  return filterAndProject(std::move(input), condition, columns, context());
}

std::vector<std::string> Execution::explain() const {
  return explainPlan(opened_.back(), [&](const Plan& node) {
    const auto profile = profileOfNode_.find(node.identity());
    return fmt::format("  ({})", profile != profileOfNode_.end() ? profile->second->describe() : "not run");
  });
}

Columns neededAmong(const Columns& columns, const ColumnSet& needed) {
  Columns kept;
  std::ranges::copy_if(columns, std::back_inserter(kept),
                       [&](const Column& column) { return needed.contains(column.id); });
  return kept;
}

Columns columnsOf(const Assignments& assignments) {
  Columns columns;
  for (const Assignment& assignment : assignments) columns.push_back(assignment.column);
  return columns;
}

Batch pickColumns(const Batch& batch, const std::vector<size_t>& positions) {
  Batch picked{.rowCount = batch.rowCount};
  picked.columns.reserve(positions.size());
  for (const size_t position : positions) picked.columns.push_back(batch.columns[position]);
  return picked;
}

size_t InputLayout::add(const ExprPtr& value) {
  if (const auto known = positionOf_.find(value); known != positionOf_.end()) return known->second;
  addKeys({value});
  return assignments_.size() - 1;
}

std::vector<size_t> InputLayout::add(const Exprs& values) {
  std::vector<size_t> positions;
  for (const ExprPtr& value : values) positions.push_back(add(value));
  return positions;
}

void InputLayout::addKeys(const Exprs& values) {
  for (const ExprPtr& value : values) {
    if (value->isDeterministic()) positionOf_.emplace(value, assignments_.size());
    assignments_.push_back(plans_.assign(value, "value"));
  }
}

}  // namespace osmia::engine

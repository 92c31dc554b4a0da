// Filter, Project and Expand.

#include "executor/execution.h"

namespace osmia::engine {
namespace {

class FilterAndProject final : public Consumer {
 public:
  FilterAndProject(Evaluator evaluator, Consumer& next) : evaluator_(std::move(evaluator)), next_(next) {}

  void push(const Batch& batch) override {
    pushLazily(batch.rowCount, batch.columns.size(), [&](size_t index) { return batch.columns[index]; });
  }
  void pushLazily(size_t rowCount, size_t /*columnCount*/, const Evaluator::FetchColumn& fetch) override {
    const Batch result = evaluator_.filterAndEvaluate(rowCount, fetch);
    if (result.rowCount > 0) next_.push(result);
  }

 private:
  Evaluator evaluator_;
  Consumer& next_;
};

class Expander final : public Consumer {
 public:
  Expander(std::vector<std::vector<size_t>> positionLists, Consumer& next)
      : positionLists_(std::move(positionLists)), next_(next) {}

  void push(const Batch& batch) override {
    for (const std::vector<size_t>& positions : positionLists_) next_.push(pickColumns(batch, positions));
  }

 private:
  std::vector<std::vector<size_t>> positionLists_;
  Consumer& next_;
};

bool changesNothing(const Assignments& assignments, const Columns& layout) {
  if (assignments.size() != layout.size()) return false;
  for (size_t i = 0; i < layout.size(); ++i) {
    if (!assignments[i].value->is(ExprKind::Column) || assignments[i].value->id() != layout[i].id) return false;
  }
  return true;
}

}  // namespace

Stream filterAndProject(Stream input, const ExprPtr& condition, const Assignments& assignments,
                        const StatementContext& context) {
  if (conjunctsOf(condition).empty() && changesNothing(assignments, input.layout)) {
    input.layout = columnsOf(assignments);
    return input;
  }
  Exprs exprs = valuesOf(assignments);
  exprs.insert(exprs.begin(), condition);
  input.addTransform(
      [exprs, ids = idsOf(input.layout), &context](Consumer& next) {
        return std::make_unique<FilterAndProject>(Evaluator(exprs, ids, context), next);
      },
      columnsOf(assignments));
  return input;
}

Stream openOperator(const Filter& filter, const ColumnSet& needed, Execution& execution) {
  return execution.open(filter.input, filter.condition, passThrough(neededAmong(filter.input.columns(), needed)));
}

Stream openOperator(const Project& project, const ColumnSet& needed, Execution& execution) {
  Assignments wanted = project.assignments;
  std::erase_if(wanted, [&](const Assignment& assignment) { return !needed.contains(assignment.column.id); });
  return execution.open(project.input, wanted);
}

Stream openOperator(const Expand& expand, const ColumnSet& needed, Execution& execution) {
  Columns output = neededAmong(expand.input.columns(), needed);
  InputLayout layout(execution.plans());
  const std::vector<size_t> kept = layout.add(output);
  std::vector<std::vector<size_t>> positionLists;
  for (const Exprs& values : expand.valueLists) {
    positionLists.push_back(kept);
    for (const size_t position : layout.add(values)) positionLists.back().push_back(position);
  }
  output.insert(output.end(), expand.columns.begin(), expand.columns.end());
  Stream stream = execution.open(expand.input, layout.assignments());
  stream.addTransform([positionLists](Consumer& next) { return std::make_unique<Expander>(positionLists, next); },
                      std::move(output));
  return stream;
}

}  // namespace osmia::engine

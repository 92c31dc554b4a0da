#include "planner/optimizer/copy_plan.h"

namespace osmia::engine {
namespace {

class PlanCopier {
 public:
  PlanCopier(PlanContext& context, const Columns& from, const Columns& to) : context_(context) {
    for (size_t i = 0; i < from.size(); ++i) copyOfColumn_.emplace(from[i].id, to[i].ref());
  }

  Plan copy(const Plan& plan) {
    if (const auto* share = plan.as<Share>()) copyOfShare_.emplace(share->id, context_.newId());
    const Plan overCopies = plan.mapInputs([&](const Plan& input) { return copy(input); });
    for (const Column& column : plan.columns()) {
      if (!copyOfColumn_.contains(column.id))
        copyOfColumn_.emplace(column.id, Expr::column(context_.newId(), column.type));
    }
    return overCopies.mapExpressions([&](const ExprPtr& expr) { return substituteColumns(expr, copyOfColumn_); })
        .visit([&](auto op) { return withNewIds(std::move(op)); });
  }

 private:
  void rename(Column& column) const { column.id = copyOfColumn_.at(column.id)->id(); }
  void rename(Assignment& assignment) const { rename(assignment.column); }
  void rename(AggregateCall& call) const { rename(call.column); }
  void rename(WindowCall& call) const { rename(call.column); }
  template <typename Part>
  void rename(std::vector<Part>& parts) const {
    for (Part& part : parts) rename(part);
  }

  template <typename Operator>
  Plan withNewIds(Operator op) const {
    if constexpr (requires { op.column; }) rename(op.column);
    if constexpr (requires { op.columns; }) rename(op.columns);
    if constexpr (requires { op.assignments; }) rename(op.assignments);
    if constexpr (requires { op.calls; }) rename(op.calls);
    if constexpr (std::is_same_v<Operator, Aggregate>) rename(op.keys);
    if constexpr (std::is_same_v<Operator, UnionAll>) rename(op.sources);
    if constexpr (std::is_same_v<Operator, Join>) {
      if (op.kind == JoinKind::Mark) rename(op.mark);
    }
    if constexpr (std::is_same_v<Operator, Share>) op.id = copyOfShare_.at(op.id);
    if constexpr (std::is_same_v<Operator, SharedScan>) {
      // Rows that are shared from outside the plan are read by the copy too.
      if (copyOfShare_.contains(op.id)) {
        op.id = copyOfShare_.at(op.id);
        rename(op.sources);
      }
    }
    return op;
  }

  PlanContext& context_;
  std::unordered_map<ColumnId, ExprPtr> copyOfColumn_;
  std::unordered_map<uint32_t, uint32_t> copyOfShare_;
};

}  // namespace

Plan copyPlan(const Plan& plan, PlanContext& context, const Columns& from, const Columns& to) {
  return PlanCopier(context, from, to).copy(plan);
}

}  // namespace osmia::engine

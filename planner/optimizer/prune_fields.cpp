// Tells each scan which fields of its structs are read. The types stay as they are, so nothing else changes.

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

class FieldUses {
 public:
  void addAllIn(const Plan& plan) {
    if (const auto* project = plan.as<Project>()) {
      for (const Assignment& assignment : project->assignments) {
        if (!assignment.passesThrough()) addAllIn(assignment.value);
      }
    } else {
      for (const ExprPtr& expr : plan.expressions()) addAllIn(expr);
    }
    if (const auto* scan = plan.as<SharedScan>()) addWhole(scan->sources);
    if (const auto* all = plan.as<UnionAll>()) {
      for (const Columns& sources : all->sources) addWhole(sources);
    }
    for (const Plan& input : plan.inputs()) addAllIn(input);
  }

  void addWhole(ColumnId id) { uses_[id] = {}; }

  Plan applyTo(const Plan& plan) const {
    if (plan.as<Scan>() == nullptr) return plan.mapInputs([&](const Plan& input) { return applyTo(input); });
    Scan scan = *plan.as<Scan>();
    for (const Column& column : scan.columns)
      scan.fieldUses.push_back(uses_.contains(column.id) ? uses_.at(column.id) : FieldUse());
    return scan;
  }

 private:
  void addWhole(const Columns& columns) {
    for (const Column& column : columns) addWhole(column.id);
  }

  static bool isFieldPath(const Expr& expr) {
    return expr.is(ExprKind::Column) || (expr.isCall(FunctionId::GetField) &&
                                         expr.operand(0)->type().is(TypeKind::Struct) && isFieldPath(*expr.operand(0)));
  }

  void addAllIn(const ExprPtr& expr) {
    visitExpr(expr, [&](const ExprPtr& part) {
      if (!isFieldPath(*part)) return true;
      if (FieldUse* use = find(*part)) *use = {};
      return false;
    });
  }

  /// Where the use of a column or field is noted. Null if a struct around it is read whole anyway.
  FieldUse* find(const Expr& path) {
    if (path.is(ExprKind::Column)) return &uses_.try_emplace(path.id(), FieldUse{.isRead = false}).first->second;
    FieldUse* owner = find(*path.operand(0));
    if (owner == nullptr || (owner->isRead && owner->fields.empty())) return nullptr;
    owner->isRead = true;
    owner->fields.resize(path.operand(0)->type().fields().size(), {.isRead = false});
    return &owner->fields[path.operand(1)->value()->asInt64()];
  }

  std::unordered_map<ColumnId, FieldUse> uses_;
};

}  // namespace

Plan pruneFields(const Plan& plan, RuleContext& context) {
  FieldUses uses;
  for (const ColumnId id : context.wanted) uses.addWhole(id);
  uses.addAllIn(plan);
  return uses.applyTo(plan);
}

}  // namespace osmia::engine

#include "planner/binder/canonical_form.h"

#include <algorithm>

namespace osmia::engine {
namespace {

bool isAssociativeCall(const Expr& expr) {
  return expr.is(ExprKind::Call) && propertiesOf(expr.function().id).isAssociative;
}

bool isCommutative(const Expr& expr) {
  if (expr.is(ExprKind::Call)) return propertiesOf(expr.function().id).isCommutative;
  return expr.is(ExprKind::And) || expr.is(ExprKind::Or);
}

/// Turns the operands of `(a + b) + c` into a, b and c.
Exprs flattenCalls(const Expr& call, const Exprs& operands) {
  constexpr size_t kMostOperands = 256;  // Aliases that each add the last to itself would double the list each time.
  Exprs flat;
  for (const ExprPtr& operand : operands) {
    if (operand->isCall(call.function().id) && operand->operands().size() <= kMostOperands) {
      flat.insert(flat.end(), operand->operands().begin(), operand->operands().end());
    } else {
      flat.push_back(operand);
    }
  }
  return flat;
}

}  // namespace

ExprPtr CanonicalForms::of(const ExprPtr& expr) {
  if (expr->is(ExprKind::Column) && synonyms_.contains(expr->id())) return synonyms_.at(expr->id());
  if (expr->operands().empty()) return expr;
  if (const auto found = known_.find(expr); found != known_.end()) return found->second;
  ExprPtr form = compute(expr);
  known_.emplace(expr, form);
  return form;
}

ExprPtr CanonicalForms::compute(const ExprPtr& expr) {
  if (expr->is(ExprKind::Lambda)) return ofLambda(*expr);
  Exprs operands;
  for (const ExprPtr& operand : expr->operands()) operands.push_back(of(operand));
  if (expr->isCall(FunctionId::Greater) || expr->isCall(FunctionId::GreaterOrEqual)) {
    const BoundFunction mirrored{.name = expr->isCall(FunctionId::Greater) ? "<" : "<=",
                                 .id = mirrorOf(expr->function().id)};
    return Expr::call(mirrored, expr->type(), {operands[1], operands[0]});
  }
  if (isAssociativeCall(*expr)) operands = flattenCalls(*expr, operands);
  if (isCommutative(*expr)) std::ranges::sort(operands, {}, &Expr::hash);
  return expr->withOperands(std::move(operands));
}

/// Parameters are numbered down from the greatest id, which no statement reaches, after those of the lambdas inside.
ExprPtr CanonicalForms::ofLambda(const Expr& lambda) {
  ColumnId next = UINT32_MAX;
  visitExpr(lambda.operand(0), [&](const ExprPtr& part) {
    next -= part->parameters().size();
    return true;
  });
  std::vector<ColumnId> parameters;
  for (size_t i = 0; i < lambda.parameters().size(); ++i) parameters.push_back(next--);
  const ExprPtr body = rewriteExpr(lambda.operand(0), [&](const ExprPtr& part) -> ExprPtr {
    const auto parameter = std::ranges::find(lambda.parameters(), part->id());
    if (!part->is(ExprKind::Column) || parameter == lambda.parameters().end()) return nullptr;
    return Expr::column(parameters[parameter - lambda.parameters().begin()], part->type());
  });
  return Expr::lambda(std::move(parameters), of(body));
}

}  // namespace osmia::engine

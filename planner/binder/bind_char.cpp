// CHAR(n) is a STRING that is padded with spaces when it is read, and whatever is compared with it likewise.

#include <algorithm>

#include "planner/binder/binder.h"

namespace osmia::engine {
namespace {

ExprPtr padded(const ExprPtr& text, uint32_t length, const PlanContext& context) {
  const ExprPtr width =
      context.call("greatest", {context.call("length", {text}), Expr::literal(Value::integer(length))});
  return context.call("rpad", {text, width, Expr::literal(Value::string(" "))});
}

}  // namespace

BoundRelation Binder::padCharColumns(BoundRelation table, const std::vector<uint32_t>& charLengths) {
  Assignments paddings;
  for (size_t i = 0; i < charLengths.size(); ++i) {
    if (charLengths[i] == 0) continue;
    NamedValue& column = table.columns[i];
    column.value = paddings.emplace_back(context_.assign(padded(column.value, charLengths[i], context_), column.name))
                       .column.ref();
    charLengths_[column.value->id()] = charLengths[i];
  }
  table.plan = extended(table.plan, paddings);
  return table;
}

void Binder::padForComparison(std::vector<CallArgument>& operands) const {
  const auto lengthOf = [&](const CallArgument& operand) {
    return charLengths_.contains(operand.value->id()) ? charLengths_.at(operand.value->id()) : 0;
  };
  uint32_t longest = 0;
  for (const CallArgument& operand : operands) longest = std::max(longest, lengthOf(operand));
  for (CallArgument& operand : operands) {
    const bool isPaddable =
        lengthOf(operand) > 0 || (operand.value->is(ExprKind::Literal) && operand.value->type().is(TypeKind::String));
    if (isPaddable && lengthOf(operand) < longest) operand.value = padded(operand.value, longest, context_);
  }
}

}  // namespace osmia::engine

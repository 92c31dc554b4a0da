#include "api/session/stored_conversion.h"

#include "functions/cast/cast.h"
#include "functions/expression/evaluator.h"

namespace osmia::engine {
namespace {

constexpr ColumnId kStoredColumn = 1;

bool canCast(const Type& from, const Type& to) {
  try {
    makeCast(Expr::column(kStoredColumn, from), to);
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

ExprPtr conversionOf(const Type& from, const Type& to) {
  const ExprPtr stored = Expr::column(kStoredColumn, from);
  // A CAST would wrap a number that is too large around.
  if (from.isNumeric() && to.isInteger()) return makeTryCast(stored, to);
  return makeCast(canCast(from, to) ? stored : makeCast(stored, TypeKind::String), to);
}

}  // namespace

bool canConvertStoredValues(const Type& from, const Type& to) {
  return canCast(from, to) || (!from.isNested() && canCast(TypeKind::String, to));
}

VectorPtr convertStoredValues(const VectorPtr& values, const Type& type, const StatementContext& context) {
  Evaluator evaluator({conversionOf(values->type(), type)}, {kStoredColumn}, context);
  return evaluator.evaluate(Batch{{values}, values->size()}).columns.front();
}

}  // namespace osmia::engine

#include "functions/cast/reorder_fields.h"

#include <algorithm>
#include <numeric>

#include "core/vector/reshape.h"
#include "functions/expression/kernel.h"

namespace osmia::engine {
namespace {

/// Anything else is left for the CAST to refuse.
bool haveSameShape(const Type& from, const Type& to) {
  return from.isNested() && from.kind() == to.kind() && from.fields().size() == to.fields().size();
}

/// For each child of `to`, the position of its counterpart in `from`.
std::vector<size_t> counterpartsIn(const Type& from, const Type& to) {
  std::vector<size_t> inOrder(to.fields().size());
  std::iota(inOrder.begin(), inOrder.end(), 0);
  if (!to.is(TypeKind::Struct)) return inOrder;
  std::vector<size_t> byName;
  bool hasMovedField = false;
  for (const size_t position : inOrder) {
    const std::optional<size_t> namesake = findField(from.fields(), to.fields()[position].name);
    if (namesake) byName.push_back(*namesake);
    hasMovedField = hasMovedField || namesake.value_or(position) != position;
  }
  if (!hasMovedField) return inOrder;
  if (std::ranges::is_permutation(byName, inOrder)) return byName;
  throw SqlError(ErrorClass::IncompatibleDataForTable, "the fields of {} do not match those of {} by name",
                 from.toString(), to.toString());
}

Type reorderedType(const Type& from, const Type& to) {
  if (!haveSameShape(from, to)) return from;
  Schema children;
  for (const size_t source : counterpartsIn(from, to))
    children.push_back({from.fields()[source].name, reorderedType(from.child(source), to.child(children.size()))});
  if (from.is(TypeKind::Struct)) return Type::structOf(std::move(children));
  return from.is(TypeKind::Map) ? Type::map(children[0].type, children[1].type) : Type::array(children[0].type);
}

/// It copies no value of a flat vector.
VectorPtr reorderedValues(const VectorPtr& values, const Type& type) {
  if (values->type() == type) return values;
  const VectorPtr flat = flatten(values);
  std::vector<VectorPtr> children;
  for (const size_t source : counterpartsIn(flat->type(), type))
    children.push_back(reorderedValues(flat->children()[source], type.child(children.size())));
  return Vector::flat(type, flat->size(), flat->valueBuffer(), flat->nullBuffer(), std::move(children));
}

}  // namespace

ExprPtr withFieldsInOrderOf(const ExprPtr& value, const Type& type) {
  const Type reordered = reorderedType(value->type(), type);
  if (reordered == value->type()) return value;
  KernelFactory kernel =
      kernelOf([reordered](const Arguments& arguments) { return reorderedValues(arguments.vectors[0], reordered); });
  return Expr::call({"reorder_fields", {.nulls = NullHandling::Propagated}, std::move(kernel)}, reordered, {value});
}

}  // namespace osmia::engine

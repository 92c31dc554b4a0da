#include "core/vector/reshape.h"
#include "functions/collection/access.h"
#include "functions/collection/lists.h"
#include "functions/registry/function_registry.h"

namespace osmia::engine {
namespace {

/// The columns that the elements of the first argument make.
Schema elementColumns(CallSite& site) {
  if (site.type(0).is(TypeKind::Null)) requireArray(site, 0);
  const Type& type = site.type(0);
  if (type.is(TypeKind::Array)) return {{"col", type.element()}};
  if (!type.is(TypeKind::Map)) site.failArgument(0, "an array or a map");
  return {{"key", type.child(0)}, {"value", type.child(1)}};
}

ExprPtr bindExplode(CallSite& site) {
  return callWithType(site, Type::array(Type::structOf(elementColumns(site))), NullHandling::Propagated, zipChildren);
}

VectorPtr zipWithPositions(const Arguments& arguments, const Type& type) {
  const VectorPtr lists = compactLists(arguments.vectors[0]);
  std::vector<VectorPtr> columns = lists->children();
  columns.insert(columns.begin(), positionsOf(*lists));
  return replaceChildren(lists, type, {zipFields(type.element(), std::move(columns))});
}

ExprPtr bindPosExplode(CallSite& site) {
  Schema columns = elementColumns(site);
  columns.insert(columns.begin(), {"pos", TypeKind::Int});
  return callWithType(site, Type::array(Type::structOf(std::move(columns))), NullHandling::Propagated,
                      zipWithPositions);
}

ExprPtr bindInline(CallSite& site) {
  if (!requireArray(site, 0).element().is(TypeKind::Struct)) site.failArgument(0, "an array of structs");
  return site[0];
}

ExprPtr bindStack(CallSite& site) {
  constexpr int64_t kMostRows = 100'000;
  const Value count = site.requireConstant(0, TypeKind::Int);
  if (count.isNull() || count.asInt64() < 1 || count.asInt64() > kMostRows) {
    throw SqlError("argument 1 of `stack` is the number of rows, which must be from 1 to {}", kMostRows);
  }
  const auto rowCount = static_cast<size_t>(count.asInt64());
  const size_t columnCount = (site.size() - 1 + rowCount - 1) / rowCount;
  std::vector<std::string> names;
  std::vector<Exprs> rows(rowCount);
  for (size_t column = 0; column < columnCount; ++column) {
    std::vector<size_t> indices;
    for (size_t index = 1 + column; index < site.size(); index += columnCount) indices.push_back(index);
    const ExprPtr missing = Expr::literal(Value::null(site.unify(indices, false)));
    for (size_t row = 0; row < rowCount; ++row)
      rows[row].push_back(row < indices.size() ? site[indices[row]] : missing);
    names.push_back(fmt::format("col{}", column));
  }
  Exprs structs;
  for (const Exprs& row : rows) structs.push_back(makeStruct(names, row));
  return site.invoke("array", structs);
}

GeneratorBinder generatorOf(ExprPtr (*bindRows)(CallSite&), bool isOuter = false) {
  return [=](CallSite& site) { return BoundGenerator{.rows = bindRows(site), .isOuter = isOuter}; };
}

}  // namespace

void registerGeneratorFunctions(FunctionRegistry& registry) {
  registry.addGenerator({.name = "explode",
                         .parameters = "collection",
                         .summary = "A row for each element of an array (col), or each entry of a map (key, value).",
                         .examples = {{"explode(array(7, 8))", "7\n8"}, {"explode(map('a', 1))", "a\t1"}}},
                        anyArguments(1), generatorOf(bindExplode));
  registry.addGenerator({.name = "explode_outer",
                         .parameters = "collection",
                         .summary = "As explode, with one row of NULLs for an empty or NULL collection.",
                         .examples = {{"explode_outer(array())", "NULL"}}},
                        anyArguments(1), generatorOf(bindExplode, true));
  registry.addGenerator({.name = "posexplode",
                         .parameters = "collection",
                         .summary = "As explode, after a column pos that counts from 0.",
                         .examples = {{"posexplode(array(7, 8))", "0\t7\n1\t8"}}},
                        anyArguments(1), generatorOf(bindPosExplode));
  registry.addGenerator({.name = "posexplode_outer",
                         .parameters = "collection",
                         .summary = "As posexplode, with one row of NULLs for an empty or NULL collection.",
                         .examples = {{"posexplode_outer(array())", "NULL\tNULL"}}},
                        anyArguments(1), generatorOf(bindPosExplode, true));
  registry.addGenerator({.name = "inline",
                         .parameters = "array",
                         .summary = "A row for each struct of an array, with a column for each field.",
                         .examples = {{"inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"}}},
                        anyArguments(1), generatorOf(bindInline));
  registry.addGenerator({.name = "inline_outer",
                         .parameters = "array",
                         .summary = "As inline, with one row of NULLs for an empty or NULL array.",
                         .examples = {{"inline_outer(cast(NULL AS ARRAY<STRUCT<a:INT>>))", "NULL"}}},
                        anyArguments(1), generatorOf(bindInline, true));
  registry.addGenerator({.name = "stack",
                         .parameters = "rows, value, ...",
                         .summary = "Deals the values out row by row into so many rows, and fills them up with NULLs.",
                         .examples = {{"stack(2, 1, 'a', 2)", "1\ta\n2\tNULL"}}},
                        anyArguments(2, Signature::kAny), generatorOf(bindStack));
}

}  // namespace osmia::engine

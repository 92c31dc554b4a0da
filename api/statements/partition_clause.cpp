#include "api/statements/partition_clause.h"

namespace osmia::engine {
namespace {

size_t findPartitionColumn(const ast::Name& name, const Schema& columns) {
  if (const std::optional<size_t> position = findField(columns, name.text)) return *position;
  throw SqlError(name.span, "`{}` is not a partition column", name.text).suggestClosest(name.text, namesOf(columns));
}

Value bindPartitionValue(const ast::PartitionTerm& term, const Type& type, StatementScope& scope) {
  const Value written = scope.binder().bindConstant(term.value, "PARTITION");
  if (written.isNull() || written == Value::string("__HIVE_DEFAULT_PARTITION__")) return Value::null(type);
  // `month=01` in a STRING column is '01', as it is written.
  const auto* literal = term.value->as<ast::Literal>();
  if (type.is(TypeKind::String) && literal != nullptr && written.type().isInteger())
    return Value::string(literal->text);
  const ExprPtr converted = scope.plans().cast(Expr::literal(written), type);
  if (converted->value() == nullptr || converted->value()->isNull()) {
    throw SqlError(term.value->span, "this is no value for the partition column `{}`, which is {}", term.column.text,
                   type.toString());
  }
  if (*converted->value() == Value::string(""))
    throw SqlError(term.value->span, "the partition column `{}` cannot be empty", term.column.text);
  return *converted->value();
}

}  // namespace

FixedPartition bindPartition(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope) {
  const Schema columns = table.partitionSchema();
  FixedPartition partition(columns.size());
  for (const ast::PartitionTerm& term : spec) {
    const size_t position = findPartitionColumn(term.column, columns);
    if (!term.value) continue;
    if (term.comparison != "=" || partition[position])
      throw SqlError(term.column.span, "`{}` needs exactly one value here", term.column.text);
    partition[position] = bindPartitionValue(term, columns[position].type, scope);
  }
  return partition;
}

std::optional<std::vector<Value>> wholePartition(const FixedPartition& partition) {
  std::vector<Value> values;
  for (const std::optional<Value>& value : partition) {
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

Partitions partitionsOf(const Table& table, StatementScope& scope) {
  if (table.location.empty()) return table.partitions;
  return TableFolders(table, scope.folders(), scope.context()).partitions();
}

Partitions matchPartitions(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope) {
  const Schema columns = table.partitionSchema();
  Partitions matching = partitionsOf(table, scope);
  for (const ast::PartitionTerm& term : spec) {
    const size_t position = findPartitionColumn(term.column, columns);
    if (!term.value) continue;
    const ExprPtr wanted = Expr::literal(bindPartitionValue(term, columns[position].type, scope));
    std::erase_if(matching, [&](const auto& partition) {
      const ExprPtr test = scope.plans().call(term.comparison == "=" ? "<=>" : term.comparison,
                                              {Expr::literal(partition.second.values[position]), wanted});
      return test->value() == nullptr || !test->value()->asBool();
    });
  }
  return matching;
}

}  // namespace osmia::engine

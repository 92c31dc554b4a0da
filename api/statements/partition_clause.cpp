#include "api/statements/partition_clause.h"

#include <algorithm>

#include "planner/optimizer/scan_conditions.h"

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

struct Comparison {
  size_t column;
  std::string comparison;
  Value value;
};

Partitions partitionsPassing(const std::vector<Comparison>& comparisons, const Table& table, StatementScope& scope) {
  PlanContext& plans = scope.plans();
  Columns columns;
  for (const Field& column : table.partitionSchema()) columns.push_back(plans.newColumn(column.type, column.name));
  Exprs conditions;
  for (const auto& [column, comparison, value] : comparisons) {
    const ExprPtr subject = columns[column].ref();
    conditions.push_back(comparison == "=" && value.isNull() ? plans.call("isnull", {subject})
                                                             : plans.call(comparison, {subject, Expr::literal(value)}));
  }
  // A comparison that has been folded to NULL reads no column, and passes nothing.
  if (std::ranges::any_of(conditions,
                          [](const ExprPtr& each) { return each->value() != nullptr && !each->value()->asBool(); }))
    return {};
  const PartitionFilter filter = partitionFilterOf(idsOf(columns), conditions, scope.context());
  scope.noteRead(table, filter);
  if (!table.is(TableKind::Folder) || !table.whyUnreadable.empty()) return table.partitions.select(filter);
  return TableFolders(table, scope.folders(), scope.context()).partitions(filter);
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

Partitions matchPartitions(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope) {
  const Schema columns = table.partitionSchema();
  std::vector<Comparison> comparisons;
  for (const ast::PartitionTerm& term : spec) {
    const size_t position = findPartitionColumn(term.column, columns);
    if (term.value)
      comparisons.push_back({position, term.comparison, bindPartitionValue(term, columns[position].type, scope)});
  }
  return partitionsPassing(comparisons, table, scope);
}

Partitions partitionsAllowedBy(const FixedPartition& fixed, const Table& table, StatementScope& scope) {
  std::vector<Comparison> comparisons;
  for (size_t position = 0; position < fixed.size(); ++position) {
    if (fixed[position]) comparisons.push_back({position, "=", *fixed[position]});
  }
  return partitionsPassing(comparisons, table, scope);
}

}  // namespace osmia::engine

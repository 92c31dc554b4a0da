#include "api/statements/table_write.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "executor/executor.h"
#include "parser/parser.h"
#include "storage/mysql/mysql_table.h"
#include "storage/table/partitions.h"
#include "storage/table/paths.h"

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

std::vector<std::string> matchPartitions(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope) {
  const Schema columns = table.partitionSchema();
  std::map<std::string, Partition> matching =
      table.findsPartitions ? findPartitionFolders(table, scope.context()) : table.partitions;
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
  std::vector<std::string> names;
  for (const auto& partition : matching) names.push_back(partition.first);
  return names;
}

FormatSpec formatOf(const ast::Storage& storage) {
  FormatSpec format{.options = storage.properties};
  const bool usesHive = storage.usingFormat.empty() || equalsIgnoreCase(storage.usingFormat, "hive");
  format.isSparkSource = !usesHive;
  const auto option = format.options.find("fileformat");
  for (const std::string& name : {option != format.options.end() ? option->second : "", storage.storedAs, storage.serde,
                                  usesHive ? "" : storage.usingFormat}) {
    if (!name.empty()) format.name = toLowerAscii(name);
  }
  if (format.name == "org.apache.spark.sql.jdbc") format.name = "jdbc";
  return format;
}

NamedValues TableWrite::valuesForColumns(const BoundRelation& rows, const Options& options) const {
  const Schema schema = table_.schema();
  Exprs values(schema.size());
  for (size_t i = 0; i < options.partition.size(); ++i) {
    if (options.partition[i]) values[table_.dataColumnCount() + i] = Expr::literal(*options.partition[i]);
  }
  std::vector<size_t> targets;
  for (const ast::Name& name : options.columns) {
    const std::optional<size_t> position = findField(schema, name.text);
    if (!position)
      throw SqlError(name.span, "column `{}` does not exist in `{}`", name.text, address_.name)
          .suggestClosest(name.text, namesOf(schema));
    if (values[*position] || std::ranges::find(targets, *position) != targets.end())
      throw SqlError(name.span, "column `{}` is given twice", name.text);
    targets.push_back(*position);
  }
  for (size_t i = 0; i < schema.size() && options.columns.empty(); ++i) {
    if (!values[i]) targets.push_back(i);
  }
  if (targets.size() != rows.columns.size()) {
    throw SqlError(address_.span, "`{}` takes {} column(s) here, but the query gives {}", address_.name, targets.size(),
                   rows.columns.size());
  }
  for (size_t i = 0; i < targets.size(); ++i) values[targets[i]] = rows.columns[i].value;

  NamedValues converted;
  for (const TableColumn& column : table_.columns) {
    ExprPtr value = values[converted.size()];
    try {
      if (!value)
        value = column.defaultSql.empty()
                    ? nullLiteral({})
                    : Expr::literal(scope_.binder().bindConstant(parseExpression(column.defaultSql), "DEFAULT"));
      value = scope_.plans().cast(value, column.type);
      value = fitToDeclaration(value, column.name, {column.charLength, column.varcharLength}, scope_.plans());
      converted.push_back({column.name, value});
    } catch (const SqlError& error) {
      throw SqlError(address_.span, "in column `{}` of `{}`: {}", column.name, address_.name, error.what());
    }
  }
  return converted;
}

std::unique_ptr<TableWriter> TableWrite::openWriter(const Options& options, const FixedPartition& partition) {
  if (table_.isRemote()) {
    MysqlWriteOptions how{options.overwrite, options.createsTable};
    for (const ast::Name& column : options.columns) how.columns.push_back(column.text);
    return writeMysqlTable(table_, how, scope_.context());
  }
  const WriteOptions how{options.overwrite, wholePartition(partition)};
  return table_.isStored() ? writeStoredTable(table_, how, scope_.transaction(address_.isTemporary))
                           : writeFileTable(table_, how, scope_.context());
}

void TableWrite::write(const BoundRelation& given, const Options& options) {
  BoundRelation rows = projectValues(given.plan, valuesForColumns(given, options), scope_.plans());
  FixedPartition fixed = options.partition;
  fixed.resize(table_.partitionColumnCount);
  // Sorted by partition, each partition's rows fill whole row groups and files, however many partitions there are.
  SortKeys partitionKeys;
  for (size_t i = 0; i < fixed.size(); ++i) {
    if (!fixed[i]) partitionKeys.push_back({rows.columns[table_.dataColumnCount() + i].value});
  }
  if (!partitionKeys.empty()) rows.plan = Sort{rows.plan, partitionKeys};

  // Adding to several partitions at once swaps in a new folder too.
  if ((options.overwrite || !partitionKeys.empty()) && !table_.location.empty()) {
    refuseToOverwriteVitalFolder(table_.location, scope_.session().shared->options.warehouse);
    for (const auto& partition : table_.partitions) {
      if (!partition.second.location.empty())
        refuseToOverwriteVitalFolder(partition.second.location, scope_.session().shared->options.warehouse);
    }
  }
  TableWriter& writer = *writers_.emplace_back(openWriter(options, fixed));
  scope_.output().countWritten(writeRows(optimized(rows, scope_), columnsOf(rows.columns), scope_.plans(), writer));
  writer.finish();
}

void TableWrite::publish() {
  for (const auto& writer : writers_) writer->publish();
}

void saveTable(Table table, const Address& address, StatementScope& scope) {
  if (table.isStored()) compactTable(table, scope.transaction(address.isTemporary), scope.converter(), scope.context());
  scope.databaseToChange(address).tables[address.name] = std::make_shared<const Table>(std::move(table));
}

}  // namespace osmia::engine

#include "api/statements/avro_columns.h"

#include <algorithm>

#include "storage/formats/avro/avro_format.h"

namespace osmia::engine {
namespace {

/// A column that the table has already keeps its comment.
std::vector<ast::ColumnDefinition> definitionsOf(const Schema& columns, const Table& table) {
  const Schema declared = table.dataSchema();
  std::vector<ast::ColumnDefinition> definitions;
  for (const Field& column : columns) {
    ast::ColumnDefinition& definition = definitions.emplace_back(ast::ColumnDefinition{{column.name}, column.type});
    if (const std::optional<size_t> old = findField(declared, column.name))
      definition.comment = table.columns[*old].comment;
  }
  return definitions;
}

bool changesAvroSchema(const ast::AlterTable& alter) {
  const auto* change = std::get_if<ast::ChangeStorage>(&alter.change);
  if (change == nullptr) return false;
  const auto isOfSchema = [](const auto& property) { return property.first.starts_with("avro.schema."); };
  return !change->set.serde.empty() || !change->set.storedAs.empty() ||
         std::ranges::any_of(change->set.properties, isOfSchema) || std::ranges::any_of(change->unset, isOfSchema);
}

/// The warehouse holds its rows in its own format, in which a new column can only be NULL.
void checkStoredRowsFollow(const AvroColumns& avro, const Alteration& alteration) {
  const Table& table = alteration.table;
  if (std::ranges::all_of(table.partitions.all(), [](const auto& each) { return each.second.pieces.empty(); })) return;
  for (const std::string& name : avro.filledInOldRows) {
    if (findField(table.dataSchema(), name)) continue;
    throw SqlError(
        ErrorClass::UnsupportedFeature, alteration.address.span,
        "the new field `{}` has a default or an alias, which is not supported for the rows that `{}` holds in "
        "the warehouse",
        name, alteration.address.name)
        .withHint("Give the table a LOCATION, so that its rows are Avro files, or copy them to a new table.");
  }
}

}  // namespace

bool takeAvroColumns(Table& table, const StatementContext& context) {
  if (table.format.isSparkSource && table.dataColumnCount() > 0) return false;
  const std::optional<AvroColumns> avro = columnsOfAvroSchema(table.format, context);
  if (!avro) return false;
  const std::vector<ast::ColumnDefinition> definitions = definitionsOf(avro->columns, table);
  table.columns.erase(table.columns.begin(), table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()));
  for (const ast::ColumnDefinition& column : definitions) addColumn(table, column);
  return true;
}

void followAvroSchema(const Alteration& alteration, bool changesColumns) {
  const Table& table = alteration.table;
  if (table.format.isSparkSource || (!changesColumns && !changesAvroSchema(alteration.statement))) return;
  const std::optional<AvroColumns> avro = columnsOfAvroSchema(table.format, alteration.scope.context());
  if (!avro) return;
  if (changesColumns) {
    throw SqlError(alteration.address.span, "`{}` takes its columns from its Avro schema", alteration.address.name)
        .withHint("Change the schema, with ALTER TABLE ... SET TBLPROPERTIES.");
  }
  checkStoredRowsFollow(*avro, alteration);
  apply(ast::AddColumns{.columns = definitionsOf(avro->columns, table), .replace = true}, alteration);
}

}  // namespace osmia::engine

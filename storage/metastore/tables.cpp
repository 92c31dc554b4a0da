#include "storage/metastore/tables.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"
#include "storage/formats/avro/avro_format.h"
#include "storage/formats/containers.h"
#include "storage/metastore/formats.h"
#include "storage/metastore/locations.h"

namespace osmia::engine::metastore {
namespace {

constexpr const char* kPartitionProviderKey = "spark.sql.partitionProvider";
constexpr std::string_view kPlaceholderEnding = "-__PLACEHOLDER__";

/// What Spark shows Hive of a data source that Hive cannot read.
std::vector<ColumnRecord> standInColumns() { return {{"col", "array<string>", "from deserializer"}}; }

/// Why its rows are not simply the files at its location. Else empty.
std::string foreignKindOf(const TableRecord& record) {
  const std::string handler = parameterOf(record.parameters, "storage_handler");
  const std::string tableType = parameterInAnyCase(record.parameters, "table_type");
  const std::string signs =
      toLowerAscii(joinText({providerOf(record), handler, tableType, record.storage.inputFormat}, " "));
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {{"iceberg", "an Iceberg"},
                                                                      {"delta", "a Delta"},
                                                                      {"hudi", "a Hudi"},
                                                                      {"hoodie", "a Hudi"},
                                                                      {"paimon", "a Paimon"}};
  for (const auto& [sign, kind] : kKinds) {
    if (signs.find(sign) != std::string::npos) return fmt::format("it is {} table", kind);
  }
  if (!handler.empty()) return fmt::format("it is stored by the handler `{}`", handler);
  if (!tableType.empty()) return fmt::format("its table_type is `{}`", tableType);
  return "";
}

/// Why new files would not be as its owner's are. Else empty.
std::string whyOnlyReadable(const TableRecord& record) {
  if (record.type == "MATERIALIZED_VIEW") return "it is a materialized view";
  if (record.type != TableRecord::kManaged && record.type != TableRecord::kExternal)
    return fmt::format("its type is `{}`", record.type);
  if (isTrue(record.parameters, "transactional")) return "it is transactional";
  if (record.storage.isBucketed() || record.parameters.contains("spark.sql.sources.schema.numBuckets"))
    return "it is bucketed";
  if (record.storage.isSkewedIntoFolders()) return "it is skewed into folders";
  if (isTrue(record.parameters, "immutable")) return "it is immutable";
  if (record.parameters.contains("clusteringColumns")) return "it is clustered";
  return "";
}

/// Hive takes the columns of such a table from its Avro schema, and the Metastore's list may be empty or out of date.
void takeColumnsFromAvroSchema(Table& table, const StatementContext& context) {
  const std::optional<AvroColumns> avro = table.isHiveTable ? columnsOfAvroSchema(table.format, context) : std::nullopt;
  if (!avro) return;
  const Schema& schema = avro->columns;
  const auto isSame = [](const Field& left, const Field& right) {
    return equalsIgnoreCase(left.name, right.name) && equalsIgnoreCase(left.type.toString(), right.type.toString());
  };
  if (std::ranges::equal(schema, table.dataSchema(), isSame)) return;
  table.columns.erase(table.columns.begin(), table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()));
  for (const Field& field : schema) {
    table.columns.insert(table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()),
                         {table.nextColumnId++, field.name, field.type});
  }
}

/// Throws the reason why the table cannot be read.
void completeReadable(Table& table, const TableRecord& record, Access& access) {
  if (const auto base = table.format.options.find("basepath"); base != table.format.options.end())
    base->second = ResolvedLocation(base->second, access.context).path;
  takeColumnsFromAvroSchema(table, access.context);
  if (table.format.isSparkSource && !readSparkSchema(record.parameters))
    throw SqlError("it is from before Spark 2.1, and the Metastore does not have its columns");
  if (table.dataColumnCount() == 0) throw SqlError("the Metastore has no columns for it");
  if (std::ranges::any_of(table.partitionSchema(), [](const Field& column) { return column.type.isNested(); }))
    throw SqlError("it has a partition column of a nested type");
  if (!isTrue(record.parameters, "transactional")) return;
  try {
    table.validWriteIds = access.client.validWriteIdsOf(record.name);
  } catch (const Refusal& refusal) {
    throw SqlError("it is transactional, which needs Hive 3 or later, and {}", refusal.what());
  }
}

void writeOwnership(bool isManaged, TableRecord& record) {
  record.type = isManaged ? TableRecord::kManaged : TableRecord::kExternal;
  record.parameters.erase("EXTERNAL");
  if (!isManaged) record.parameters["EXTERNAL"] = "TRUE";
}

/// The Metastore insists on a folder. Spark's data sources may also be a file or a glob.
bool canBeFolder(const std::string& path, const StatementContext& context) {
  const std::optional<FileInfo> present = context.files().info(path);
  return present ? present->isDirectory : !isGlob(path);
}

void writeLocation(const Table& table, const std::string& near, TableRecord& record, const StatementContext& context) {
  const std::string uri = uriOf(table.location, near, context);
  if (table.format.isSparkSource) setSourcePath(uri, record);
  if (canBeFolder(table.location, context)) {
    record.storage.location = uri;
  } else if (!table.format.isSparkSource) {
    throw SqlError("in a Metastore, the location of a Hive table must be a folder, which `{}` is not", table.location)
        .withHint("Name the folder, or declare the table with USING.");
  }
}

/// The options as other programs must see them.
Table withUriInOptions(Table table, const std::string& near, const StatementContext& context) {
  const auto base = table.format.options.find("basepath");
  if (base != table.format.options.end()) base->second = uriOf(base->second, near, context);
  return table;
}

void refuseTransactional(const Table& table) {
  if (!isTrue(table.format.options, "transactional")) return;
  throw SqlError("a `transactional` table cannot be made in a Metastore").withHint("Leave the property out.");
}

}  // namespace

std::string locationOf(const TableRecord& record) {
  const std::string path = providerOf(record).empty() ? "" : parameterInAnyCase(record.storage.serDeParameters, "path");
  return path.empty() ? record.storage.location : path;
}

void setSourcePath(const std::string& uri, TableRecord& record) {
  Parameters& parameters = record.storage.serDeParameters;
  parameters[findKeyInAnyCase(parameters, "path").value_or("path")] = uri;
}

Table tableOf(const TableRecord& record, Access& access) {
  DeclaredFormat format = formatOf(record);
  const bool isSource = format.spec.isSparkSource;
  const DeclaredColumns declared(record, isSource, access.parseType);
  Table table{.kind = isSource && format.spec.name == "jdbc" ? TableKind::Mysql : TableKind::Folder,
              .columns = declared.columns(),
              .partitionColumnCount = declared.partitionColumnCount(),
              .nextColumnId = static_cast<uint32_t>(declared.columns().size()),
              .comment = parameterOf(record.parameters, "comment"),
              .format = std::move(format.spec),
              .isHiveTable = !isSource,
              .optionOrigins = std::move(format.origins)};
  std::string whyUnreachable;
  if (table.is(TableKind::Folder)) {
    const ResolvedLocation location(locationOf(record), access.context);
    table.location = location.path;
    whyUnreachable = location.problem;
    table.findsPartitions = isSource && parameterOf(record.parameters, kPartitionProviderKey) != "catalog";
    table.isManaged = record.type != TableRecord::kExternal && !isTrue(record.parameters, "EXTERNAL");
  }
  for (const std::string& why :
       {foreignKindOf(record), format.whyUnreadable, declared.whyUnreadable(), whyUnreachable}) {
    if (table.whyUnreadable.empty()) table.whyUnreadable = why;
  }
  try {
    if (table.whyUnreadable.empty()) completeReadable(table, record, access);
  } catch (const SqlError& error) {
    table.whyUnreadable = error.what();
  }
  table.whyUnwritable = table.whyUnreadable.empty() ? whyOnlyReadable(record) : table.whyUnreadable;
  return table;
}

TableRecord recordOfNewTable(const ObjectName& name, const Table& table, const std::string& databaseUri,
                             Access& access) {
  if (table.is(TableKind::Stored)) {
    throw SqlError("the database `{}` has no location for the table's files", name.database)
        .withHint("Give the table or the database a LOCATION.");
  }
  refuseTransactional(table);
  TableRecord record(name, access.client.user());
  writeFormat(table, record);
  record.storage.serDeParameters["serialization.format"] = "1";
  writeOptions({}, withUriInOptions(table, databaseUri, access.context), record);
  if (!table.comment.empty()) record.parameters["comment"] = table.comment;
  DeclaredColumns(access.parseType).write(table.columns, table.partitionColumnCount, record);
  writeOwnership(table.isManaged, record);
  if (table.is(TableKind::Folder)) writeLocation(table, databaseUri, record, access.context);
  if (!table.format.isSparkSource) return record;

  if (record.storage.location.empty())
    record.storage.location = pathUnder(databaseUri, name.name).append(kPlaceholderEnding);
  if (!isSourceKnownToHive(table.format.name)) record.storage.columns = standInColumns();
  if (table.partitionColumnCount > 0) record.parameters[kPartitionProviderKey] = "catalog";
  return record;
}

std::string placeholderOf(const TableRecord& record, const StatementContext& context) {
  const ResolvedLocation location(record.storage.location, context);
  return location.problem.empty() && location.path.ends_with(kPlaceholderEnding) ? location.path : "";
}

bool haveSameColumns(const Table& left, const Table& right) {
  const auto declarationOf = [](const TableColumn& column) {
    return std::tie(column.name, column.type, column.comment, column.defaultSql, column.charLength,
                    column.varcharLength);
  };
  return std::ranges::equal(left.columns, right.columns, {}, declarationOf, declarationOf);
}

bool haveSameDefinition(const Table& left, const Table& right) {
  const auto restOf = [](const Table& table) {
    return std::tie(table.comment, table.format.name, table.format.options, table.format.isSparkSource, table.location,
                    table.isManaged);
  };
  return haveSameColumns(left, right) && restOf(left) == restOf(right);
}

void changeDefinition(const Table& before, const Table& after, TableRecord& record, Access& access) {
  refuseTransactional(after);
  const bool isSource = before.format.isSparkSource;
  if (after.format.isSparkSource != isSource || after.format.name != before.format.name ||
      containerOf(after.format) != containerOf(before.format)) {
    if (isSource) throw SqlError("the format of `{}` cannot change, as it was made with USING", record.name.toString());
    writeFormat(after, record);
  }
  const std::string near = locationOf(record);
  writeOptions(withUriInOptions(before, near, access.context).format.options,
               withUriInOptions(after, near, access.context), record);
  if (after.comment != before.comment) record.parameters["comment"] = after.comment;
  if (after.isManaged != before.isManaged) writeOwnership(after.isManaged, record);
  if (after.location != before.location) writeLocation(after, near, record, access.context);
  if (haveSameColumns(before, after)) return;
  const std::vector<ColumnRecord> shownToHive = record.storage.columns;
  DeclaredColumns(record, isSource, access.parseType).write(after.columns, after.partitionColumnCount, record);
  if (isSource && (shownToHive == standInColumns() || !isSourceKnownToHive(after.format.name)))
    record.storage.columns = shownToHive;
}

}  // namespace osmia::engine::metastore

#include <algorithm>

#include "api/statements/definitions.h"
#include "api/statements/table_write.h"
#include "core/base/ascii.h"
#include "functions/json/schema_text.h"
#include "storage/formats/file_listing.h"
#include "storage/mysql/mysql_table.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// Whether to go on and create it. What is replaced is removed.
bool claimName(const Address& address, ast::OnConflict onConflict, bool isView, StatementScope& scope) {
  DatabaseEntry& database = scope.databaseToChange(address);
  const bool isTakenByView = database.views.contains(address.name);
  if (!isTakenByView && !database.tables.contains(address.name)) return true;
  if (onConflict == ast::OnConflict::Ignore) return false;
  if (onConflict == ast::OnConflict::Fail || (isView != isTakenByView && !address.isTemporary)) {
    throw SqlError(address.span, "{} `{}` already exists", isTakenByView ? "view" : "table", address.toString());
  }
  database.views.erase(address.name);
  database.tables.erase(address.name);
  return true;
}

void addPartitionColumns(Table& table, const std::vector<ast::ColumnDefinition>& columns) {
  for (const ast::ColumnDefinition& column : columns) {
    if (column.type) addColumn(table, column);
    const std::optional<size_t> position = findField(table.dataSchema(), column.name.text);
    if (!position)
      throw SqlError(column.name.span, "the partition column `{}` needs a type, or must be a column of the table",
                     column.name.text);
    if (table.columns[*position].type.isNested())
      throw SqlError(column.name.span, "the partition column `{}` cannot be of a nested type", column.name.text);
    const auto moved = table.columns.begin() + static_cast<ptrdiff_t>(*position);
    std::rotate(moved, moved + 1, table.columns.end());
    ++table.partitionColumnCount;
  }
}

Table tableLike(const ast::QualifiedName& name, StatementScope& scope) {
  const Address address = scope.addressOfRelation(name);
  Table table;
  if (const auto& views = scope.database(address).views; views.contains(address.name)) {
    for (const Field& column : views.at(address.name).columns) addColumn(table, {{column.name}, column.type});
    return table;
  }
  const Table& model = *scope.table(address);
  table = {
      .columns = model.columns, .partitionColumnCount = model.partitionColumnCount, .nextColumnId = model.nextColumnId};
  if (!model.isRemote()) table.format = model.format;
  for (TableColumn& column : table.columns) column.summary.reset();
  return table;
}

void applyStorage(Table& table, const ast::Storage& storage, const StatementContext& context) {
  FormatSpec format = formatOf(storage);
  if (storage.usingFormat.empty() && storage.storedAs.empty() && storage.serde.empty()) format.name = table.format.name;
  format.options.merge(table.format.options);
  std::optional<std::string> location = storage.location;
  if (auto path = format.options.extract("path"); path && !location) location = path.mapped();
  table.format = std::move(format);
  // An unknown source may stand for a server, so a stored table must not take its place.
  if (!storage.usingFormat.empty() && !table.isRemote()) checkFormatExists(table.format);
  if (!location) return;
  if (table.isRemote()) throw SqlError("a jdbc table cannot have a location");
  table.location = resolvePath(*location, false, context);
  table.findsPartitions = !storage.usingFormat.empty();
  makeFileFormat(table.format, context);
}

/// With AS, it is the write that makes the table on the server.
void linkRemoteTable(Table& table, const ast::CreateTable& create, const StatementContext& context) {
  if (!create.partitionColumns.empty()) throw SqlError(create.name.span, "a jdbc table cannot be partitioned");
  if (!create.query) locatingErrorsAt(create.name.span, [&] { linkMysqlTable(table, parseSchemaText, context); });
}

void warnOfStoredPassword(const Table& table, const Address& address, StatementScope& scope) {
  if (address.isTemporary || scope.session().shared->options.warehouse.empty() || !spellsOutPassword(table)) return;
  scope.context().warn(fmt::format(
      "the password of `{}` is stored in the warehouse as plain text; use a temporary view, or name an environment "
      "variable with the option passwordVariable",
      address.name));
}

/// The query's columns become the table's, unless the statement lists those. Returns where each goes.
ast::Names takeColumnsFrom(const BoundRelation& rows, const ast::CreateTable& create, Table& table) {
  ast::Names targets;
  const size_t typedPartitions = std::ranges::count_if(
      create.partitionColumns, [](const ast::ColumnDefinition& column) { return column.type.has_value(); });
  if (!create.columns.empty()) return targets;
  for (size_t i = 0; i + typedPartitions < rows.columns.size(); ++i) {
    const NamedValue& source = rows.columns[i];
    ast::ColumnDefinition column{targets.emplace_back(ast::Name{source.name, create.name.span}), source.value->type()};
    column.comment = source.declaration.comment;
    column.charLength = source.declaration.charLength;
    column.varcharLength = source.declaration.varcharLength;
    addColumn(table, column);
  }
  return typedPartitions > 0 ? ast::Names() : targets;
}

}  // namespace

void addColumn(Table& table, const ast::ColumnDefinition& column) {
  if (!column.type) throw SqlError(column.name.span, "column `{}` needs a type", column.name.text);
  if (std::ranges::any_of(table.columns,
                          [&](const TableColumn& other) { return equalsIgnoreCase(other.name, column.name.text); })) {
    throw SqlError(column.name.span, "there is more than one column `{}`", column.name.text);
  }
  const bool hasDefault = !equalsIgnoreCase(column.defaultSql, "null");
  table.columns.insert(table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()),
                       {table.nextColumnId++, column.name.text, *column.type, column.comment.value_or(""),
                        hasDefault ? column.defaultSql : "", column.charLength, column.varcharLength});
}

View defineView(const ast::Query& query, std::string sql, const std::vector<ast::ColumnDefinition>& columns,
                bool isTemporary, StatementScope& scope) {
  NamedValues output = Binder(scope.plans(), scope, isTemporary).bindQuery(query).columns;
  if (!scope.parameters.empty()) throw SqlError("a view cannot have parameters");
  View view{.sql = std::move(sql), .database = scope.context().currentDatabase()};
  ast::Names names;
  for (const NamedValue& column : output) view.queryColumns.push_back(column.name);
  for (const ast::ColumnDefinition& column : columns) names.push_back(column.name);
  renameColumns(output, names);
  for (const NamedValue& column : output) {
    if (!isTemporary && findField(view.columns, column.name))
      throw SqlError(query.span, "there is more than one column `{}`", column.name);
    view.columnComments.push_back(columns.empty() ? column.declaration.comment
                                                  : columns[view.columns.size()].comment.value_or(""));
    view.columns.push_back({column.name, column.value->type()});
  }
  return view;
}

void run(const ast::CreateDatabase& create, StatementScope& scope) {
  const bool isNew = scope.transaction(false)
                         .catalog()
                         .databases.try_emplace(toLowerAscii(create.name.text), DatabaseEntry{create.comment})
                         .second;
  if (!isNew && !create.ifNotExists) throw SqlError(create.name.span, "database `{}` already exists", create.name.text);
}

void run(const ast::DropDatabase& drop, StatementScope& scope) {
  const Address address{.database = toLowerAscii(drop.name.text), .span = drop.name.span};
  auto& databases = scope.transaction(false).catalog().databases;
  if (drop.ifExists && !databases.contains(address.database)) return;
  const DatabaseEntry& database = scope.database(address);
  if (address.database == kDefaultDatabase) throw SqlError(address.span, "database `default` cannot be dropped");
  if (!drop.cascade && !(database.tables.empty() && database.views.empty() && database.functions.empty())) {
    throw SqlError(address.span, "database `{}` is not empty", address.database)
        .withHint("Add CASCADE to drop all that is in it.");
  }
  databases.erase(address.database);
}

void run(const ast::CreateTable& create, StatementScope& scope) {
  const Address address = scope.addressOfNew(create.name, create.isTemporary);
  if (!claimName(address, create.onConflict, false, scope)) return;
  Table table = create.like ? tableLike(*create.like, scope) : Table();
  table.comment = create.comment;
  applyStorage(table, create.storage, scope.context());
  for (const ast::ColumnDefinition& column : create.columns) addColumn(table, column);
  const std::optional<BoundRelation> rows =
      create.query ? std::optional(scope.binder().bindQuery(*create.query)) : std::nullopt;
  const ast::Names targets = rows ? takeColumnsFrom(*rows, create, table) : ast::Names();
  if (table.isRemote()) {
    linkRemoteTable(table, create, scope.context());
    warnOfStoredPassword(table, address, scope);
  } else if (table.columns.empty() && !table.location.empty()) {
    inferColumns(table, scope.context());
  } else {
    addPartitionColumns(table, create.partitionColumns);
  }
  if (table.dataColumnCount() == 0) throw SqlError(address.span, "table `{}` needs at least one column", address.name);
  if (!rows) return saveTable(std::move(table), address, scope);

  FileSystem& files = scope.context().files();
  if (!table.location.empty() && files.info(table.location) && !listDataFiles(files, table.location).empty()) {
    throw SqlError("the location `{}` already holds files", table.location)
        .withHint("Create the table without AS, then use INSERT OVERWRITE.");
  }
  TableWrite write(std::move(table), address, scope);
  write.write(*rows, {.columns = targets, .createsTable = true});
  saveTable(write.table(), address, scope);
  scope.context().checkCancelled();  // For the last time, since files in place cannot be taken back.
  write.publish();
}

void run(const ast::CreateView& create, StatementScope& scope) {
  const Address address = scope.addressOfNew(create.name, create.isTemporary);
  if (!claimName(address, create.onConflict, true, scope)) return;
  View view = defineView(*create.query, create.sql, create.columns, create.isTemporary, scope);
  view.comment = create.comment;
  scope.databaseToChange(address).views[address.name] = std::move(view);
}

void run(const ast::DropTable& drop, StatementScope& scope) {
  const Address address = scope.addressOfRelation(drop.name);
  if (drop.ifExists && !scope.transaction(address.isTemporary).catalog().databases.contains(address.database)) return;
  DatabaseEntry& database = scope.databaseToChange(address);
  const bool isView = database.views.contains(address.name);
  if (!isView && !database.tables.contains(address.name)) {
    if (!drop.ifExists) scope.failForMissingRelation(address);
    return;
  }
  if (isView != drop.isView && !address.isTemporary) {
    throw SqlError(address.span, "`{}` is a {}", address.name,
                   isView ? "view; use DROP VIEW" : "table; use DROP TABLE");
  }
  database.views.erase(address.name);
  database.tables.erase(address.name);
}

}  // namespace osmia::engine

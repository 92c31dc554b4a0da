#include <algorithm>

#include "api/statements/avro_columns.h"
#include "api/statements/definitions.h"
#include "api/statements/table_write.h"
#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "core/runtime/guest.h"
#include "core/settings/known_settings.h"
#include "functions/json/schema_text.h"
#include "storage/folder/data_files.h"
#include "storage/formats/containers.h"
#include "storage/formats/text/format_options.h"
#include "storage/mysql/mysql_table.h"
#include "storage/table/column_inference.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// Whether to go on and create it. What is replaced is removed.
bool claimName(const Address& address, ast::OnConflict onConflict, bool isView, StatementScope& scope) {
  const bool isTakenByView = scope.findView(address) != nullptr;
  if (!isTakenByView && !scope.findTable(address)) {
    if (onConflict == ast::OnConflict::ReplaceOnly) scope.failForMissingRelation(address);
    return true;
  }
  if (onConflict == ast::OnConflict::Ignore) return false;
  if (onConflict == ast::OnConflict::Fail || (isView != isTakenByView && !address.isTemporary)) {
    throw SqlError(ErrorClass::TableOrViewAlreadyExists, address.span, "{} `{}` already exists",
                   isTakenByView ? "view" : "table", address.toString());
  }
  if (!isTakenByView) scope.tableToChange(address);
  if (!isView || !isTakenByView) scope.change(address.isTemporary, change::DropRelation{address.objectName()});
  return true;
}

void addPartitionColumns(Table& table, const std::vector<ast::ColumnDefinition>& columns) {
  for (const ast::ColumnDefinition& column : columns) {
    if (column.type) addColumn(table, column);
    const std::optional<size_t> position = findField(table.dataSchema(), column.name.text);
    if (!position)
      throw SqlError(column.name.span, "the partition column `{}` needs a type, or must be a column of the table",
                     column.name.text);
    const Type& type = table.columns[*position].type;
    if (type.isNested())
      throw SqlError(column.name.span, "the partition column `{}` cannot be of a nested type", column.name.text);
    if (!type.isOrderable() || type.isCollated())
      throw SqlError(column.name.span, "the partition column `{}` cannot be of type {}", column.name.text,
                     type.toString());
    const auto moved = table.columns.begin() + static_cast<ptrdiff_t>(*position);
    std::rotate(moved, moved + 1, table.columns.end());
    ++table.partitionColumnCount;
  }
}

Table tableLike(const ast::QualifiedName& name, StatementScope& scope) {
  const Address address = scope.addressOfRelation(name);
  Table table;
  if (const View* view = scope.findView(address)) {
    for (const Field& column : view->columns) addColumn(table, {{column.name}, column.type});
    return table;
  }
  const Table model = *scope.table(address);
  if (!model.whyUnreadable.empty())
    throw SqlError(address.span, "cannot make a table like `{}`: {}", address.toString(), model.whyUnreadable);
  table = {
      .columns = model.columns, .partitionColumnCount = model.partitionColumnCount, .nextColumnId = model.nextColumnId};
  if (!model.is(TableKind::Mysql)) table.format = model.format;
  table.isHiveTable = model.isHiveTable;
  table.optionOrigins = model.optionOrigins;
  // These are about the model's own files.
  for (const char* key : {"basepath", "external", "external.table.purge"}) table.format.options.erase(key);
  for (TableColumn& column : table.columns) column.summary.reset();
  return table;
}

bool statesFormat(const ast::Storage& storage) {
  return !storage.usingFormat.empty() || !storage.storedAs.empty() || !storage.serde.empty();
}

/// The statement's clauses, with the format that the session's settings choose for a table that states none.
ast::Storage withDefaultFormat(const ast::CreateTable& create, const StatementContext& context) {
  ast::Storage storage = create.storage;
  if (statesFormat(storage) || create.like || storage.isDelimited) return storage;
  const std::string_view managed = context.settingOrDefault("hive.default.fileformat.managed");
  const std::string_view source = context.settingOrDefault("spark.sql.sources.default");
  const std::string byHive(context.setting("spark.sql.legacy.createHiveTableByDefault").value_or(""));
  if (!equalsIgnoreCase(managed, "none") && !create.isExternal) {
    storage.storedAs = managed;
  } else if (context.setting("hive.default.fileformat") || equalsIgnoreCase(byHive, "true")) {
    storage.storedAs = context.settingOrDefault("hive.default.fileformat");
  } else if (!source.empty() || equalsIgnoreCase(byHive, "false")) {
    storage.usingFormat = source.empty() ? "parquet" : source;
  }
  return storage;
}

void applyStorage(Table& table, const ast::CreateTable& create, const Address& address, StatementScope& scope) {
  const StatementContext& context = scope.context();
  const ast::Storage storage = withDefaultFormat(create, context);
  FormatSpec format = formatOf(storage);
  if (statesFormat(storage) || storage.isDelimited) table.isHiveTable = !format.isSparkSource;
  if (!statesFormat(storage)) {
    format.name = table.format.name;
    format.isSparkSource = table.format.isSparkSource;
  }
  if (statesFormat(storage)) table.format.options.erase(kContainerOption);
  format.options.merge(table.format.options);
  std::optional<std::string> location = storage.location;
  if (auto path = format.options.extract("path"); path && !location) location = path.mapped();
  table.format = std::move(format);
  if (table.format.name == "jdbc") table.kind = TableKind::Mysql;
  // An unknown source may stand for a server, so a stored table must not take its place.
  if (!storage.usingFormat.empty() && !table.is(TableKind::Mysql)) checkFormatExists(table.format);
  if (location && table.is(TableKind::Mysql))
    throw SqlError(ErrorClass::UnsupportedFeature, "a jdbc table cannot have a location");

  if (location) {
    placeTable(table, *location, false, context);
    // For Spark a LOCATION makes a table external. For Hive only the word does.
    table.isManaged =
        context.isHiveDialect() && !create.isExternal && !address.isTemporary && !table.format.isSparkSource;
  } else if (!address.isTemporary && !table.is(TableKind::Mysql)) {
    table.location = locationForNewTable(address, scope);
    table.isManaged = !table.location.empty() && !create.isExternal;
  }
  if (!table.location.empty()) table.kind = TableKind::Folder;
  table.findsPartitions = table.is(TableKind::Folder) && table.format.isSparkSource;
  applyProperties(table, storage, context);
}

/// Rows that are there already would become the new table's, and go with it.
void checkLocationIsEmpty(const Table& table, StatementScope& scope) {
  scope.folders().enter(table.location);
  scope.folders().noteRead(table.location, nullptr);
  if (dataFilesAt(scope.folders(), matchPath(scope.folders(), table.location), true).empty()) return;
  throw SqlError(ErrorClass::PathAlreadyExists, "the location `{}` already holds files", table.location)
      .withHint(table.isManaged ? "To read them, write CREATE EXTERNAL TABLE without AS."
                                : "Create the table without AS, then use INSERT OVERWRITE.");
}

/// Takes the files of any table that is replaced out of the way.
void prepareFolder(const Table& table, const ast::CreateTable& create, const Address& address, StatementScope& scope) {
  const std::shared_ptr<const Table> replaced = scope.findTable(address);
  const bool needsEmptyFolder = create.query ? !table.location.empty() : table.isManaged && !create.storage.location;
  if (needsEmptyFolder && replaced && replaced->location == table.location &&
      (create.query || ownsItsFiles(*replaced))) {
    Table emptied = *replaced;
    FolderTableChange(emptied, scope.folderAccess()).removeTable();
  } else {
    if (needsEmptyFolder) checkLocationIsEmpty(table, scope);
    if (replaced) removeOwnFiles(*replaced, scope);
  }
  if (!table.isManaged || create.query) return;
  scope.context().refuseIfReadOnly();
  createLastingFolders(scope.context().files(), table.location);
}

/// With AS, it is the write that makes the table on the server.
void linkRemoteTable(Table& table, const ast::CreateTable& create, const StatementContext& context) {
  if (!create.partitionColumns.empty())
    throw SqlError(ErrorClass::UnsupportedFeature, create.name.span, "a jdbc table cannot be partitioned");
  if (table.columns.empty()) context.refuseInDryRun("ask MySQL for a table's columns");
  if (!create.query && !context.isDryRun())
    locatingErrorsAt(create.name.span, [&] { linkMysqlTable(table, parseSchemaText, context); });
}

void warnOfStoredPassword(const Table& table, const Address& address, StatementScope& scope) {
  const bool lasts = scope.usesMetastore() || !scope.session().shared->options.warehouse.empty();
  if (address.isTemporary || !lasts || !spellsOutPassword(table)) return;
  scope.context().warn(fmt::format(
      "the password of `{}` is stored in the {} as plain text; use a temporary view, or name an environment "
      "variable with the option passwordVariable",
      address.name, scope.usesMetastore() ? "Metastore" : "warehouse"));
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
    throw SqlError(ErrorClass::ColumnAlreadyExists, column.name.span, "there is more than one column `{}`",
                   column.name.text);
  }
  const bool hasDefault = !equalsIgnoreCase(column.defaultSql, "null");
  table.columns.insert(table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()),
                       {table.nextColumnId++, column.name.text, *column.type, column.comment.value_or(""),
                        hasDefault ? column.defaultSql : "", column.charLength, column.varcharLength});
}

std::string usualLocationOf(const Address& address, StatementScope& scope) {
  const std::string& folder = scope.database(address).location;
  if (folder.empty()) return "";
  // A Metastore's database may lie where the settings do not reach, which this reports.
  if (!folder.starts_with('/')) resolveDeclaredPath(folder, false, scope.context());
  if (isHiddenName(address.name) || address.name.find('/') != std::string::npos || isGlob(address.name))
    throw SqlError(address.span, "`{}` cannot be the name of a table's folder", address.name);
  return pathUnder(folder, address.name);
}

std::string locationForNewTable(const Address& address, StatementScope& scope) {
  std::string folder = usualLocationOf(address, scope);
  const Guest* guest = scope.context().guest();
  if (guest == nullptr || folder.empty()) return folder;
  const std::shared_ptr<const Table> replaced = scope.findTable(address);
  if (!replaced || replaced->location != folder) guest->admitNewTableFolder(folder, scope.context().files());
  return folder;
}

void applyProperties(Table& table, const ast::Storage& clauses, const StatementContext& context) {
  const ast::Properties& given = clauses.properties;
  for (const auto& [key, written] : clauses.writtenKeys)
    table.optionOrigins[key] = {written.text, written.isInTblProperties};
  if (table.is(TableKind::Mysql)) return context.refuseToGuest("declare or change a jdbc table, which names a host");
  if (const auto mode = given.find("partitionoverwritemode"); mode != given.end())
    checkHonoured(SettingPlace::Table, mode->first, mode->second);
  if (table.is(TableKind::Stored)) return;
  makeFileFormat(table.format, context);
  if (transactionalKindOf(table.format) != Transactional::No && table.isManaged) checkIsPlainFolderTable(table);
  const FormatOptions options(table.format);
  if (given.contains("basepath")) table.format.options["basepath"] = resolvePath(given.at("basepath"), false, context);
  if (given.contains("external")) table.isManaged = !options.flag("external", true);
  if (given.contains("discover.partitions") && !table.format.isSparkSource)
    table.findsPartitions = options.flag("discover.partitions", false);
}

View defineView(const ast::Query& query, std::string sql, const std::vector<ast::ColumnDefinition>& columns,
                bool isTemporary, StatementScope& scope) {
  Binder binder(scope.plans(), scope, isTemporary);
  // It is parsed again at each use, so an IDENTIFIER() in it must do without what a view cannot see.
  binder.expandDefinition("the view", query.span, [&] { parseStatement(sql, binder.parseContext()); });
  NamedValues output = binder.bindQuery(query).columns;
  if (!scope.parameters.empty() || !scope.namedParameters.empty()) throw SqlError("a view cannot have parameters");
  View view{.sql = std::move(sql), .database = scope.context().currentDatabase()};
  ast::Names names;
  for (const NamedValue& column : output) view.queryColumns.push_back(column.name);
  for (const ast::ColumnDefinition& column : columns) names.push_back(column.name);
  renameColumns(output, names);
  for (const NamedValue& column : output) {
    if (!isTemporary && findField(view.columns, column.name))
      throw SqlError(ErrorClass::ColumnAlreadyExists, query.span, "there is more than one column `{}`", column.name);
    view.columnComments.push_back(columns.empty() ? column.declaration.comment
                                                  : columns[view.columns.size()].comment.value_or(""));
    view.columns.push_back({column.name, column.value->type()});
  }
  return view;
}

void run(const ast::CreateDatabase& create, StatementScope& scope) {
  DatabaseEntry entry{.comment = create.comment};
  if (create.location) entry.location = resolvePath(*create.location, false, scope.context());
  const std::string name = toLowerAscii(create.name.text);
  if (scope.catalog(false).findDatabase(name) == nullptr)
    return scope.change(false, change::CreateDatabase{name, entry});
  if (!create.ifNotExists)
    throw SqlError(ErrorClass::SchemaAlreadyExists, create.name.span, "database `{}` already exists", create.name.text);
}

/// As in Hive, it holds for the tables that are created afterwards.
void run(const ast::AlterDatabase& alter, StatementScope& scope) {
  const Address address{.database = toLowerAscii(alter.name.text), .span = alter.name.span};
  DatabaseEntry entry = scope.database(address);
  if (alter.location) entry.location = resolvePath(*alter.location, false, scope.context());
  entry.comment = alter.comment.value_or(entry.comment);
  scope.change(false, change::AlterDatabase{address.database, entry});
}

void run(const ast::CreateTable& create, StatementScope& scope) {
  const Address address = scope.addressOfNew(create.name, create.isTemporary);
  if (!claimName(address, create.onConflict, false, scope)) return;
  Table table = create.like ? tableLike(*create.like, scope) : Table();
  table.comment = create.comment;
  applyStorage(table, create, address, scope);
  for (const ast::ColumnDefinition& column : create.columns) addColumn(table, column);
  const std::optional<BoundRelation> rows =
      create.query ? std::optional(scope.binder().bindQuery(*create.query)) : std::nullopt;
  ast::Names targets = rows ? takeColumnsFrom(*rows, create, table) : ast::Names();
  if (takeAvroColumns(table, scope.context())) targets.clear();
  if (table.is(TableKind::Mysql)) {
    linkRemoteTable(table, create, scope.context());
    warnOfStoredPassword(table, address, scope);
  } else if (table.columns.empty() && !table.location.empty()) {
    inferColumns(table, scope.folders(), scope.context());
    if (!address.isTemporary) table.shownOrder.clear();
  } else if (create.partitionColumns.empty() && table.partitionColumnCount == 0 && table.findsPartitions && !rows &&
             !table.isManaged && !scope.context().isDryRun()) {
    inferPartitionColumns(table, scope.folders(), scope.context());
  } else {
    addPartitionColumns(table, create.partitionColumns);
  }
  if (table.dataColumnCount() == 0) throw SqlError(address.span, "table `{}` needs at least one column", address.name);

  if (!scope.context().isDryRun()) prepareFolder(table, create, address, scope);
  if (!rows) return scope.change(address.isTemporary, change::CreateTable{address.objectName(), std::move(table)});
  scope.finishLookups();
  TableWrites writes(scope);
  writes.intoNew(std::move(table), address).write(*rows, {.columns = targets, .createsTable = true});
  writes.finish();
}

void run(const ast::CreateView& create, StatementScope& scope) {
  const Address address = scope.addressOfNew(create.name, create.isTemporary);
  if (!claimName(address, create.onConflict, true, scope)) return;
  View view = defineView(*create.query, create.sql, create.columns, create.isTemporary, scope);
  view.comment = create.comment;
  view.properties = create.properties;
  scope.change(address.isTemporary, change::PutView{address.objectName(), std::move(view)});
}

}  // namespace osmia::engine

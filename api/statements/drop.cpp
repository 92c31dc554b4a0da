#include "api/statements/definitions.h"
#include "core/base/ascii.h"
#include "storage/formats/text/format_options.h"

namespace osmia::engine {

bool ownsItsFiles(const Table& table) {
  return !table.location.empty() &&
         (table.isManaged || FormatOptions(table.format).flag("external.table.purge", false));
}

void removeOwnFiles(Table table, StatementScope& scope) {
  if (!ownsItsFiles(table) || !scope.context().files().info(table.location)) return;
  FolderTableChange(table, scope.folderAccess()).removeTable();
}

void reportNothingToDrop(const SqlError& missing, const StatementContext& context) {
  if (!context.isOn("hive.exec.drop.ignorenonexistent")) throw missing;
  context.warn(fmt::format("{}, so nothing is dropped", missing.what()));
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
  for (const auto& [name, table] : database.tables) removeOwnFiles(*table, scope);
  databases.erase(address.database);
}

void run(const ast::DropTable& drop, StatementScope& scope) {
  const Address address = scope.addressOfRelation(drop.name);
  scope.transaction(address.isTemporary);
  bool isView = false;
  try {
    isView = scope.database(address).views.contains(address.name);
    if (!isView) scope.table(address);
  } catch (const SqlError& missing) {
    if (!drop.ifExists) reportNothingToDrop(missing, scope.context());
    return;
  }
  if (isView != drop.isView && !address.isTemporary) {
    throw SqlError(address.span, "`{}` is a {}", address.name,
                   isView ? "view; use DROP VIEW" : "table; use DROP TABLE");
  }
  if (!isView) removeOwnFiles(*scope.table(address), scope);
  DatabaseEntry& database = scope.databaseToChange(address);
  database.views.erase(address.name);
  database.tables.erase(address.name);
}

}  // namespace osmia::engine

#include "api/statements/definitions.h"
#include "core/base/ascii.h"
#include "storage/formats/text/format_options.h"

namespace osmia::engine {

bool ownsItsFiles(const Table& table) {
  return table.is(TableKind::Folder) &&
         (table.isManaged || FormatOptions(table.format).flag("external.table.purge", false));
}

void removeOwnFiles(Table table, StatementScope& scope) {
  if (!ownsItsFiles(table)) return;
  if (!table.whyUnwritable.empty()) {
    throw SqlError("cannot drop the table at `{}` with its files: {}", table.location, table.whyUnwritable)
        .withHint("Drop it with the program that writes it.");
  }
  if (!scope.context().files().info(table.location)) return;
  FolderTableChange(table, scope.folderAccess()).removeTable();
}

void reportNothingToDrop(const SqlError& missing, const StatementContext& context) {
  if (!context.isOn("hive.exec.drop.ignorenonexistent")) throw missing;
  context.warn(fmt::format("{}, so nothing is dropped", missing.what()));
}

void run(const ast::DropDatabase& drop, StatementScope& scope) {
  const Address address{.database = toLowerAscii(drop.name.text), .span = drop.name.span};
  Catalog& catalog = scope.catalog(false);
  if (drop.ifExists && catalog.findDatabase(address.database) == nullptr) return;
  scope.database(address);
  if (address.database == kDefaultDatabase) throw SqlError(address.span, "database `default` cannot be dropped");
  using Kind = Catalog::ObjectKind;
  for (const Kind kind : {Kind::Table, Kind::View, Kind::Function}) {
    if (drop.cascade || catalog.namesIn(address.database, kind).empty()) continue;
    throw SqlError(ErrorClass::SchemaNotEmpty, address.span, "database `{}` is not empty", address.database)
        .withHint("Add CASCADE to drop all that is in it.");
  }
  for (const std::string& name : catalog.namesIn(address.database, Kind::Table))
    removeOwnFiles(*scope.table({false, address.database, name, address.span}), scope);
  scope.change(false, change::DropDatabase{address.database});
}

void run(const ast::DropTable& drop, StatementScope& scope) {
  const Address address = scope.addressOfRelation(drop.name);
  Catalog& catalog = scope.catalog(address.isTemporary);
  const bool isView = catalog.findView(address.objectName()) != nullptr;
  if (!isView && !catalog.findTable(address.objectName())) {
    if (drop.ifExists) return;
    try {
      scope.failForMissingRelation(address);
    } catch (const SqlError& missing) {
      return reportNothingToDrop(missing, scope.context());
    }
  }
  if (isView != drop.isView && !address.isTemporary) {
    throw SqlError(ErrorClass::WrongCommandForObjectType, address.span, "`{}` is a {}", address.name,
                   isView ? "view; use DROP VIEW" : "table; use DROP TABLE");
  }
  if (!isView) removeOwnFiles(*scope.table(address), scope);
  scope.change(address.isTemporary, change::DropRelation{address.objectName()});
}

}  // namespace osmia::engine

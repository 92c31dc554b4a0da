#include "api/statements/alterations.h"
#include "api/statements/avro_columns.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"

namespace osmia::engine {
namespace {

void apply(const ast::RedefineView& /*redefine*/, const Alteration& alteration) {
  throw SqlError(ErrorClass::WrongCommandForObjectType, alteration.address.span, "`{}` is a table, not a view",
                 alteration.statement.table.name);
}

/// The files get their new names before the catalog does, and lose their old ones after it. So the table is whole at
/// every moment, under one name or the other.
void moveOwnFiles(const std::shared_ptr<const Table>& renamed, const Address& to, StatementScope& scope) {
  const Table& table = *renamed;
  Table moved = table;
  moved.location = locationForNewTable(to, scope);
  // It changes nothing there yet, but must run again if rows arrive that it has not taken along.
  scope.folderWrites().at(table.location);
  scope.folders().noteRead(table.location, nullptr);
  FolderWrite& write = scope.folderWrites().at(moved.location);
  if (!listDataFiles(scope.folders(), moved.location).empty())
    throw SqlError(ErrorClass::PathAlreadyExists, to.span, "the location `{}` already holds files", moved.location);
  const auto newPathOf = [&](const std::string& path) {
    return pathUnder(moved.location, pathBelow(table.location, path));
  };
  for (const FileInfo& file : listDataFiles(scope.folders(), table.location)) write.link(file, newPathOf(file.path));
  for (auto& [name, partition] : table.partitions.withOwnLocations()) {
    if (!isAtOrUnder(partition.location, table.location)) continue;
    partition.location = newPathOf(partition.location);
    moved.partitions.replace(name, std::move(partition));
  }
  scope.change(false, change::AlterTable{to.objectName(), renamed, std::move(moved)});
  scope.commit();
  removeOwnFiles(table, scope);
}

void rename(const Address& from, const ast::QualifiedName& newName, StatementScope& scope) {
  Address to = scope.addressOfNew(newName, from.isTemporary);
  if (newName.database.empty()) to.database = from.database;
  if (scope.findTable(to) || scope.findView(to) != nullptr)
    throw SqlError(ErrorClass::TableOrViewAlreadyExists, to.span, "`{}` already exists", to.toString());
  const std::shared_ptr<const Table> table = scope.findView(from) != nullptr ? nullptr : scope.tableToChange(from);
  scope.change(from.isTemporary, change::RenameRelation{from.objectName(), to.objectName()});
  if (!table || !table->isManaged || scope.database(to).location.empty() ||
      table->location != usualLocationOf(from, scope) || !scope.context().files().info(table->location)) {
    return;
  }
  if (const std::optional<std::string> other = scope.folderAccess().findTableIn(table->location, table->location))
    throw SqlError(to.span, "cannot move `{}`, which holds the table `{}`", table->location, *other);
  if (!scope.catalog(from.isTemporary).movesFoldersOfRenamedTables()) moveOwnFiles(table, to, scope);
}

void alterView(View& view, const ast::AlterTable& alter, bool isTemporary, StatementScope& scope) {
  if (const auto* redefine = std::get_if<ast::RedefineView>(&alter.change)) {
    View defined = defineView(*redefine->query, redefine->sql, {}, isTemporary, scope);
    defined.comment = view.comment;
    defined.properties = view.properties;
    view = std::move(defined);
    return;
  }
  const auto* change = std::get_if<ast::ChangeStorage>(&alter.change);
  if (change == nullptr || change->set.location)
    throw SqlError(ErrorClass::WrongCommandForObjectType, alter.table.span, "`{}` is a view, not a table",
                   alter.table.name);
  for (const auto& [key, value] : change->set.properties) {
    if (key == "comment") {
      view.comment = value;
    } else {
      view.properties[key] = value;
    }
  }
  for (const auto& property : change->unset) view.properties.erase(property.first);
}

bool changesColumns(const ast::AlterTable& alter) {
  return std::holds_alternative<ast::AddColumns>(alter.change) ||
         std::holds_alternative<ast::DropColumns>(alter.change) ||
         std::holds_alternative<ast::ChangeColumn>(alter.change);
}

/// Nothing if no loaded file can read differently now.
std::optional<Rereading> rereadingAfter(const Alteration& alteration, const Table& before) {
  const ast::AlterTable& alter = alteration.statement;
  if (!before.is(TableKind::Stored)) return std::nullopt;
  if (const auto* change = std::get_if<ast::ChangeStorage>(&alter.change))
    return rereadingInNewFormat(*change, alteration, before);
  if (!changesColumns(alter)) return std::nullopt;
  const auto* added = std::get_if<ast::AddColumns>(&alter.change);
  return Rereading{.redeclaresColumns = added != nullptr && added->replace};
}

}  // namespace

void run(const ast::AlterTable& alter, StatementScope& scope) {
  const Address address = scope.addressOfRelation(alter.table);
  if (const auto* renamed = std::get_if<ast::RenameTable>(&alter.change)) return rename(address, renamed->to, scope);
  if (const View* found = scope.findView(address)) {
    View view = *found;
    alterView(view, alter, address.isTemporary, scope);
    return scope.change(address.isTemporary, change::PutView{address.objectName(), std::move(view)});
  }
  if (!alter.partition.empty() && changesColumns(alter)) {
    throw SqlError(ErrorClass::UnsupportedFeature, alter.partition[0].column.span,
                   "changing the columns of a single partition is not supported")
        .withHint("Leave PARTITION out: a change to the table's columns holds for all its partitions.");
  }
  const std::shared_ptr<const Table> before = scope.tableToChange(address);
  scope.finishLookups();
  Table table = *before;
  const Alteration alteration{table, alter, address, scope};
  std::visit(
      [&]<typename Change>(const Change& change) {
        if constexpr (!std::is_same_v<Change, ast::RenameTable>) apply(change, alteration);
      },
      alter.change);
  followAvroSchema(alteration, changesColumns(alter));
  if (changesColumns(alter)) table.shownOrder.clear();
  const std::optional<Rereading> how = rereadingAfter(alteration, *before);
  if (how && !scope.context().isDryRun()) readLoadedFilesAgain(*before, table, *how, address, scope);
  scope.change(address.isTemporary, change::AlterTable{address.objectName(), before, std::move(table)});
}

}  // namespace osmia::engine

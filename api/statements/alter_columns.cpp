// A column keeps its values through every change but REPLACE COLUMNS, which declares anew what the table's files hold.

#include <algorithm>

#include "api/session/stored_conversion.h"
#include "api/statements/alterations.h"
#include "api/statements/loaded_files.h"
#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

size_t dataColumn(const ast::Name& name, const Alteration& alteration) {
  const Table& table = alteration.table;
  if (const std::optional<size_t> position = findField(table.dataSchema(), name.text)) return *position;
  if (findField(table.partitionSchema(), name.text))
    throw SqlError(ErrorClass::UnsupportedFeature, name.span, "the partition column `{}` cannot be changed", name.text);
  throw SqlError(ErrorClass::UnresolvedColumn, name.span, "column `{}` does not exist in `{}`", name.text,
                 alteration.address.name)
      .suggestClosest(name.text, namesOf(table.schema()));
}

void moveColumn(size_t position, const std::optional<ast::Name>& after, const Alteration& alteration) {
  if (!after) return;
  std::vector<TableColumn>& columns = alteration.table.columns;
  const TableColumn column = columns[position];
  columns.erase(columns.begin() + static_cast<ptrdiff_t>(position));
  const size_t place = after->text.empty() ? 0 : dataColumn(*after, alteration) + 1;
  columns.insert(columns.begin() + static_cast<ptrdiff_t>(place), column);
}

/// Structs convert by position, so a field that is added, dropped or moved would hand its values to another.
bool wouldMixUpFields(const Type& from, const Type& to) {
  if (!from.isNested() || from.kind() != to.kind() || from.fields().size() != to.fields().size()) return false;
  for (size_t i = 0; i < from.fields().size(); ++i) {
    const bool hasMoved = from.is(TypeKind::Struct) && findField(to.fields(), from.fields()[i].name).value_or(i) != i;
    if (hasMoved || wouldMixUpFields(from.child(i), to.child(i))) return true;
  }
  return false;
}

/// Checks every type that the column's values are stored in, not just the one that it had last.
void checkConvertible(const TableColumn& old, const Type& type, const Alteration& alteration) {
  if (!alteration.table.is(TableKind::Stored) || old.type == type) return;
  alteration.scope.plans().cast(Expr::column(0, old.type), type);
  Warehouse& warehouse = alteration.scope.transaction(alteration.address.isTemporary).warehouse();
  for (const auto& [name, partition] : alteration.table.partitions.all()) {
    for (const Piece& piece : partition.pieces) {
      const std::optional<Type> stored = piece.file->open(warehouse.files(), warehouse.cache())->typeOf(old.id);
      if (!stored || (canConvertStoredValues(*stored, type) && !wouldMixUpFields(*stored, type))) continue;
      throw SqlError("column `{}` holds values that were stored as {}, which cannot be read as {}", old.name,
                     stored->toString(), type.toString())
          .withHint("Rewrite the table first, with INSERT OVERWRITE or CREATE OR REPLACE TABLE ... AS.");
    }
  }
}

/// Files that are read in place do not change with their table, so a change is refused if a column would lose its
/// values by it, or get another's.
void checkFilesStillFit(const Table& before, const Alteration& alteration) {
  const auto& [after, statement, address, scope] = alteration;
  if (!after.is(TableKind::Folder)) return;
  const std::unique_ptr<FileFormat> format = makeFileFormat(after.format, scope.context());
  TableFolders folders(before, scope.folders(), scope.context());
  const auto anyPartition = [&](const std::function<bool(const std::vector<FileInfo>&)>& test) {
    return std::ranges::any_of(folders.partitions(),
                               [&](const auto& each) { return test(folders.filesOf(each.second)); });
  };
  const auto hasBytes = [](const std::vector<FileInfo>& files) { return std::ranges::any_of(files, &FileInfo::size); };
  constexpr const char* kHint = "To declare anew what the files hold, use ALTER TABLE ... REPLACE COLUMNS.";
  const auto hasColumn = [&](const std::string& name) {
    return anyPartition(
        [&](const std::vector<FileInfo>& files) { return anyFileHasColumn(files, *format, name, scope.context()); });
  };
  const bool isByName = format->matchesColumnsByName();

  const TableColumn* moved = nullptr;
  for (size_t position = 0; position < after.dataColumnCount(); ++position) {
    const TableColumn& column = after.columns[position];
    const auto old = std::ranges::find(before.columns, column.id, &TableColumn::id);
    if (old == before.columns.end()) continue;
    if (moved == nullptr && static_cast<size_t>(old - before.columns.begin()) != position) moved = &column;
    if (!isByName || equalsIgnoreCase(old->name, column.name) || !hasColumn(old->name)) continue;
    throw SqlError(address.span, "the files of `{}` call the column `{}`, so as `{}` it would lose its values",
                   address.name, old->name, column.name)
        .withHint(kHint);
  }
  // Old versions of Hive wrote no real names into ORC files.
  const auto hasNamelessFiles = [&] { return !findField(before.dataSchema(), "_col0") && hasColumn("_col0"); };
  if (moved == nullptr || !(isByName ? hasNamelessFiles() : anyPartition(hasBytes))) return;
  throw SqlError(address.span, "the files of `{}` hold columns by position, so `{}` would get another column's values",
                 address.name, moved->name)
      .withHint(kHint);
}

/// Whether Hive would find a column of a stored table by its name, if the table were files of its declared format.
bool declaresColumnsByName(const Table& table, const StatementContext& context) {
  if (table.is(TableKind::Mysql)) return true;
  return isFormatReadable(table.format) && makeFileFormat(table.format, context)->matchesColumnsByName();
}

void replaceColumns(const std::vector<ast::ColumnDefinition>& columns, const Alteration& alteration) {
  Table& table = alteration.table;
  const Table before = table;
  const bool isByName = declaresColumnsByName(table, alteration.scope.context());
  table.columns.erase(table.columns.begin(), table.columns.begin() + static_cast<ptrdiff_t>(table.dataColumnCount()));
  for (size_t position = 0; position < columns.size(); ++position) {
    addColumn(table, columns[position]);
    TableColumn& column = table.columns[position];
    const size_t old = isByName ? findField(before.dataSchema(), column.name).value_or(SIZE_MAX) : position;
    if (old >= before.dataColumnCount()) continue;
    checkConvertible(before.columns[old], column.type, alteration);
    column.id = before.columns[old].id;
  }
}

}  // namespace

void apply(const ast::AddColumns& add, const Alteration& alteration) {
  if (add.replace) return replaceColumns(add.columns, alteration);
  Table& table = alteration.table;
  const Table before = table;
  for (const ast::ColumnDefinition& column : add.columns) {
    addColumn(table, column);
    if (!table.columns[table.dataColumnCount() - 1].defaultSql.empty())
      throw SqlError(ErrorClass::UnsupportedFeature, column.name.span, "DEFAULT is not supported on an added column");
    moveColumn(table.dataColumnCount() - 1, column.after, alteration);
  }
  checkFilesStillFit(before, alteration);
}

void apply(const ast::DropColumns& drop, const Alteration& alteration) {
  Table& table = alteration.table;
  const Table before = table;
  for (const ast::Name& name : drop.columns) {
    if (drop.ifExists && !findField(table.schema(), name.text)) continue;
    table.columns.erase(table.columns.begin() + static_cast<ptrdiff_t>(dataColumn(name, alteration)));
    if (table.dataColumnCount() == 0) throw SqlError(name.span, "the last column cannot be dropped");
  }
  checkFilesStillFit(before, alteration);
}

void apply(const ast::ChangeColumn& change, const Alteration& alteration) {
  Table& table = alteration.table;
  const Table before = table;
  const size_t position = dataColumn(change.from, alteration);
  if (findField(table.schema(), change.to.name.text).value_or(position) != position)
    throw SqlError(ErrorClass::ColumnAlreadyExists, change.to.name.span, "there is more than one column `{}`",
                   change.to.name.text);
  TableColumn& column = table.columns[position];
  if (change.to.type) {
    checkConvertible(column, *change.to.type, alteration);
    if (*change.to.type != column.type) column.summary.reset();
    column.type = *change.to.type;
    column.charLength = change.to.charLength;
    column.varcharLength = change.to.varcharLength;
  }
  column.name = change.to.name.text;
  column.comment = change.to.comment.value_or(column.comment);
  moveColumn(position, change.to.after, alteration);
  checkFilesStillFit(before, alteration);
}

}  // namespace osmia::engine

#include <algorithm>

#include "api/statements/definitions.h"
#include "api/statements/table_write.h"
#include "core/base/ascii.h"
#include "storage/table/partitions.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// Applies one ALTER TABLE to a copy of the table. None of them touches a user's own files.
class TableAlteration {
 public:
  TableAlteration(Table& table, const ast::AlterTable& alter, StatementScope& scope)
      : table_(table), alter_(alter), scope_(scope) {}

  void operator()(const ast::RenamePartition& rename) {
    auto entry = table_.partitions.extract(existingPartition());
    auto [name, values] = namedPartition(rename.to);
    if (table_.partitions.contains(name)) throw SqlError("partition `{}` already exists", name);
    if (!table_.isStored()) entry.mapped().location = partitionFolder(table_, entry.key(), entry.mapped());
    entry.mapped().values = std::move(values);
    table_.partitions[name] = std::move(entry.mapped());
  }

  void operator()(const ast::AddPartitions& add) {
    for (const auto& [spec, location] : add.partitions) {
      auto [name, values] = namedPartition(spec);
      if (table_.partitions.contains(name) && !add.ifNotExists) throw SqlError("partition `{}` already exists", name);
      table_.partitions.try_emplace(name, Partition{std::move(values), location ? locationInPlace(*location) : ""});
    }
  }

  void operator()(const ast::DropPartitions& drop) {
    table_.partitions.merge(table_.findsPartitions ? findPartitionFolders(table_, scope_.context())
                                                   : decltype(table_.partitions)());
    table_.findsPartitions = false;  // Its folder stays, and would be found again.
    for (const ast::PartitionSpec& spec : drop.partitions) {
      const std::vector<std::string> names = matchPartitions(spec, table_, scope_);
      if (names.empty() && !drop.ifExists) throw SqlError(spec[0].column.span, "no such partition exists");
      for (const std::string& name : names) table_.partitions.erase(name);
    }
  }

  void operator()(const ast::RepairPartitions& repair) {
    if (table_.location.empty() || table_.partitionColumnCount == 0) return;
    const auto isGone = [&](const auto& entry) {
      return !scope_.context().files().info(partitionFolder(table_, entry.first, entry.second));
    };
    if (repair.drop) std::erase_if(table_.partitions, isGone);
    if (repair.add) table_.partitions.merge(findPartitionFolders(table_, scope_.context()));
  }

  /// REPLACE COLUMNS keeps the data by position, as it does over Hive's text files.
  void operator()(const ast::AddColumns& add) {
    const auto endOfData = table_.columns.begin() + static_cast<ptrdiff_t>(table_.dataColumnCount());
    const std::vector<TableColumn> replaced(add.replace ? table_.columns.begin() : endOfData, endOfData);
    if (add.replace) table_.columns.erase(table_.columns.begin(), endOfData);
    for (size_t i = 0; i < add.columns.size(); ++i) {
      addColumn(table_, add.columns[i]);
      TableColumn& added = table_.columns[table_.dataColumnCount() - 1];
      if (!add.replace && !added.defaultSql.empty())
        throw SqlError(add.columns[i].name.span, "DEFAULT is not supported on an added column");
      if (i < replaced.size()) added.id = replaced[i].id;
      if (i < replaced.size()) checkConvertible(replaced[i].type, added.type);
      move(table_.dataColumnCount() - 1, add.columns[i].after);
    }
  }

  void operator()(const ast::DropColumns& drop) {
    for (const ast::Name& name : drop.columns) {
      if (drop.ifExists && !findField(table_.schema(), name.text)) continue;
      table_.columns.erase(table_.columns.begin() + static_cast<ptrdiff_t>(dataColumn(name)));
      if (table_.dataColumnCount() == 0) throw SqlError(name.span, "the last column cannot be dropped");
    }
  }

  void operator()(const ast::ChangeColumn& change) {
    const size_t position = dataColumn(change.from);
    if (findField(table_.schema(), change.to.name.text).value_or(position) != position) {
      throw SqlError(change.to.name.span, "there is more than one column `{}`", change.to.name.text);
    }
    TableColumn& column = table_.columns[position];
    checkConvertible(column.type, change.to.type.value_or(column.type));
    if (change.to.type && *change.to.type != column.type) column.summary.reset();
    if (change.to.type) {
      column.charLength = change.to.charLength;
      column.varcharLength = change.to.varcharLength;
    }
    column.name = change.to.name.text;
    column.type = change.to.type.value_or(column.type);
    column.comment = change.to.comment.value_or(column.comment);
    move(position, change.to.after);
  }

  void operator()(const ast::ChangeStorage& change) {
    if (change.set.location)
      (alter_.partition.empty() ? table_.location : table_.partitions.at(existingPartition()).location) =
          locationInPlace(*change.set.location);
    const bool changesFormat = !change.set.serde.empty() || !change.set.storedAs.empty();
    if (!alter_.partition.empty() && (changesFormat || !change.set.properties.empty()))
      throw SqlError("a format for a single partition is not supported");
    if (changesFormat) table_.format.name = formatOf(change.set).name;
    for (const auto& [key, value] : change.set.properties)
      (key == "comment" ? table_.comment : table_.format.options[key]) = value;
    for (const auto& property : change.unset) table_.format.options.erase(property.first);
    if (!table_.location.empty()) makeFileFormat(table_.format, scope_.context());
  }

  void operator()(const ast::Truncate& /*truncate*/) {
    if (!table_.isStored())
      throw SqlError(alter_.table.span, "`{}` is not stored in the warehouse, so TRUNCATE leaves it alone",
                     alter_.table.name)
          .withHint("INSERT OVERWRITE replaces its rows.");
    for (const std::string& name : matchPartitions(alter_.partition, table_, scope_))
      table_.partitions.at(name).pieces.clear();
  }

  void operator()(const auto& /*changeForView*/) {
    throw SqlError(alter_.table.span, "`{}` is a table, not a view", alter_.table.name);
  }

 private:
  std::pair<std::string, std::vector<Value>> namedPartition(const ast::PartitionSpec& spec) const {
    const std::optional<std::vector<Value>> values = wholePartition(bindPartition(spec, table_, scope_));
    if (!values || values->empty())
      throw SqlError(alter_.table.span, "PARTITION needs a value for every partition column of `{}`",
                     alter_.table.name);
    return {partitionName(table_.partitionSchema(), *values), *values};
  }

  std::string existingPartition() const {
    std::string name = namedPartition(alter_.partition).first;
    if (!table_.partitions.contains(name)) throw SqlError("partition `{}` does not exist", name);
    return name;
  }

  std::string locationInPlace(const std::string& path) const {
    if (!table_.location.empty()) return resolvePath(path, false, scope_.context());
    throw SqlError(alter_.table.span, "`{}` is stored in the warehouse, so it cannot take a LOCATION",
                   alter_.table.name)
        .withHint("Use LOAD DATA to bring the files in, or create the table with a LOCATION to read them in place.");
  }

  size_t dataColumn(const ast::Name& name) const {
    if (const std::optional<size_t> position = findField(table_.dataSchema(), name.text)) return *position;
    if (findField(table_.partitionSchema(), name.text))
      throw SqlError(name.span, "the partition column `{}` cannot be changed", name.text);
    throw SqlError(name.span, "column `{}` does not exist in `{}`", name.text, alter_.table.name)
        .suggestClosest(name.text, namesOf(table_.schema()));
  }

  void checkConvertible(const Type& from, const Type& to) const {
    if (table_.isStored()) scope_.plans().cast(Expr::column(0, from), to);
  }

  void move(size_t position, const std::optional<ast::Name>& after) {
    if (!after) return;
    const TableColumn column = table_.columns[position];
    table_.columns.erase(table_.columns.begin() + static_cast<ptrdiff_t>(position));
    table_.columns.insert(
        table_.columns.begin() + static_cast<ptrdiff_t>(after->text.empty() ? 0 : dataColumn(*after) + 1), column);
  }

  Table& table_;
  const ast::AlterTable& alter_;
  StatementScope& scope_;
};

bool changesColumns(const ast::AlterTable& alter) {
  return std::holds_alternative<ast::AddColumns>(alter.change) ||
         std::holds_alternative<ast::DropColumns>(alter.change) ||
         std::holds_alternative<ast::ChangeColumn>(alter.change);
}

void rename(const Address& from, const ast::QualifiedName& newName, StatementScope& scope) {
  Address to = scope.addressOfNew(newName, from.isTemporary);
  if (newName.database.empty()) to.database = from.database;
  DatabaseEntry& source = scope.databaseToChange(from);
  DatabaseEntry& target = scope.databaseToChange(to);
  if (target.tables.contains(to.name) || target.views.contains(to.name))
    throw SqlError(to.span, "`{}` already exists", to.toString());
  if (auto view = source.views.extract(from.name)) {
    target.views[to.name] = std::move(view.mapped());
    return;
  }
  target.tables[to.name] = scope.table(from);
  source.tables.erase(from.name);
}

void alterView(View& view, const ast::AlterTable& alter, bool isTemporary, StatementScope& scope) {
  if (const auto* redefine = std::get_if<ast::RedefineView>(&alter.change)) {
    view = defineView(*redefine->query, redefine->sql, {}, isTemporary, scope);
  } else if (const auto* change = std::get_if<ast::ChangeStorage>(&alter.change);
             change != nullptr && !change->set.location) {
    if (change->set.properties.contains("comment")) view.comment = change->set.properties.at("comment");
  } else {
    throw SqlError(alter.table.span, "`{}` is a view, not a table", alter.table.name);
  }
}

}  // namespace

void run(const ast::AlterTable& alter, StatementScope& scope) {
  const Address address = scope.addressOfRelation(alter.table);
  DatabaseEntry& database = scope.databaseToChange(address);
  if (const auto* renamed = std::get_if<ast::RenameTable>(&alter.change)) return rename(address, renamed->to, scope);
  if (database.views.contains(address.name))
    return alterView(database.views.at(address.name), alter, address.isTemporary, scope);
  if (!alter.partition.empty() && changesColumns(alter)) {
    throw SqlError(alter.partition[0].column.span, "changing the columns of a single partition is not supported")
        .withHint("Leave PARTITION out: a change to the table's columns holds for all its partitions.");
  }
  Table table = *scope.table(address);
  std::visit(TableAlteration(table, alter, scope), alter.change);
  saveTable(std::move(table), address, scope);
}

}  // namespace osmia::engine

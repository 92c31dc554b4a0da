#include <deque>

#include "api/statements/table_write.h"
#include "storage/formats/file_listing.h"
#include "storage/table/partitions.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// A table's writes within one statement, which may name it more than once.
class Writes {
 public:
  explicit Writes(StatementScope& scope) : scope_(scope) {}

  /// Begins the transaction, so call it for every target before any query is bound.
  TableWrite& into(const ast::QualifiedName& name) {
    const Address address = scope_.addressOfRelation(name);
    scope_.transaction(address.isTemporary);
    const auto [entry, isNew] = tables_.try_emplace(address.toString(), address, nullptr);
    if (isNew) entry->second.second = &writes_.emplace_back(*scope_.table(address), address, scope_);
    return *entry->second.second;
  }

  TableWrite& intoDirectory(const ast::Insert::Target& target, const BoundRelation& rows) {
    Table table{.format = formatOf(target.directory)};
    table.format.isDirectoryOutput = true;
    const auto path = table.format.options.find("path");
    if (!target.directory.location && path == table.format.options.end())
      throw SqlError("INSERT OVERWRITE DIRECTORY needs a path");
    table.location = resolvePath(target.directory.location ? *target.directory.location : path->second, target.isLocal,
                                 scope_.context());
    for (const NamedValue& column : rows.columns)
      table.columns.push_back({.name = column.name, .type = column.value->type()});
    return writes_.emplace_back(table, Address{.name = table.location}, scope_);
  }

  void finish() {
    scope_.context().checkCancelled();
    announceNewPartitions();
    for (const auto& entry : tables_) saveTable(entry.second.second->table(), entry.second.first, scope_);
    for (TableWrite& write : writes_) write.publish();
  }

 private:
  /// A table in place gets its new partitions before their files, so that one swap shows all of its new rows.
  void announceNewPartitions() {
    for (const auto& entry : tables_) {
      const auto& [address, write] = entry.second;
      const Table& table = write->table();
      const bool hasNewPartitions = table.partitions.size() > scope_.table(address)->partitions.size();
      if (table.location.empty() || table.findsPartitions || !hasNewPartitions) continue;
      saveTable(table, address, scope_);
      scope_.transaction(address.isTemporary).commit();
    }
  }

  StatementScope& scope_;
  std::deque<TableWrite> writes_;
  std::map<std::string, std::pair<Address, TableWrite*>> tables_;
};

bool partitionExists(const Table& table, const FixedPartition& partition) {
  const std::optional<std::vector<Value>> values = wholePartition(partition);
  return values && table.partitions.contains(partitionName(table.partitionSchema(), *values));
}

}  // namespace

void run(const ast::Insert& insert, StatementScope& scope) {
  Writes writes(scope);
  for (const ast::Insert::Target& target : insert.targets) {
    if (target.table) writes.into(*target.table);
  }
  for (const ast::Insert::Target& target : insert.targets) {
    const BoundRelation rows = scope.binder().bindQuery(*target.query);
    TableWrite& write = target.table ? writes.into(*target.table) : writes.intoDirectory(target, rows);
    TableWrite::Options options{target.overwrite, bindPartition(target.partition, write.table(), scope),
                                target.columns};
    for (const NamedValue& column : target.byName ? rows.columns : NamedValues())
      options.columns.push_back({column.name, target.query->span});
    if (!target.ifNotExists || !partitionExists(write.table(), options.partition)) write.write(rows, options);
  }
  writes.finish();
}

void run(const ast::LoadData& load, StatementScope& scope) {
  Writes writes(scope);
  TableWrite& write = writes.into(load.table);
  const FixedPartition partition = bindPartition(load.partition, write.table(), scope);

  // The files are a table of their own for a moment, with the columns that the partition does not fix.
  const auto files = std::make_shared<Table>(Table{.format = write.table().format});
  for (size_t i = 0; i < write.table().columns.size(); ++i) {
    if (i < write.table().dataColumnCount() || !partition[i - write.table().dataColumnCount()])
      files->columns.push_back(write.table().columns[i]);
  }
  locatingErrorsAt(load.path.span, [&] {
    files->location = resolvePath(load.path.text, load.isLocal, scope.context());
    listDataFiles(scope.context().files(), files->location);
    makeFileFormat(files->format, scope.context());
  });
  const Plan scan = scanTable(readFileTable(files, scope.context()), files->location, scope.plans());
  write.write({scan, namedValuesOf(scan.columns())}, {load.overwrite, partition});
  writes.finish();
}

}  // namespace osmia::engine

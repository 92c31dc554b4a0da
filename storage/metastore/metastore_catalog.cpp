#include "storage/metastore/metastore_catalog.h"

#include <algorithm>
#include <utility>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/catalog/invariants.h"
#include "storage/metastore/formats.h"
#include "storage/metastore/locations.h"
#include "storage/metastore/table_change.h"
#include "storage/metastore/views.h"
#include "storage/stores/store_kinds.h"
#include "storage/table/partitions.h"

namespace osmia::engine::metastore {
namespace {

/// Hive 3 reads these characters in a database's name as the name of a catalog.
bool canBeDatabaseName(std::string_view name) {
  return !name.empty() && name.find_first_of("@#!") == std::string_view::npos;
}

/// A plugin is kept as the function's only resource.
DeclaredFunction functionOf(const ObjectName& name, const FunctionRecord& record, const StatementContext& context) {
  if (record.className.starts_with("sqlFunction."))
    throw SqlError(ErrorClass::UnsupportedFeature, "`{}` is one of Spark's SQL functions, which are not supported",
                   name.toString());
  DeclaredFunction function{.className = record.className, .resources = record.resources};
  if (record.resources.size() == 1 && record.resources.front().uri.ends_with(".so"))
    function.library = ResolvedLocation(record.resources.front().uri, context).path;
  return function;
}

/// A table that is in the Metastore by now, with the partitions that its CREATE TABLE AS has written.
Table withPartitionsToAdd(const Table& stored, const Table& created) {
  Table table = stored;
  for (const auto& [name, change] : created.partitions.changes()) {
    if (change.operation != PartitionMap::Operation::Erase) table.partitions.append(name, change.partition);
  }
  for (const auto& [name, partition] : created.partitions.written()) {
    if (!name.empty()) table.partitions.append(name, partition);
    table.partitions.noteWritten(name, partition.values);
  }
  return table;
}

class MetastoreCatalog final : public Catalog {
 public:
  MetastoreCatalog(std::shared_ptr<KeptConnection> connection, FolderSnapshot& folders, SchemaTextParser parseType,
                   const StatementContext& context)
      : access_{Client(std::move(connection), context), context, parseType}, folders_(folders) {}
  ~MetastoreCatalog() override { undoPrepared(); }

  std::vector<std::string> databaseNames() override { return client().databaseNames(); }

  std::vector<std::string> namesIn(const std::string& database, ObjectKind kind) override {
    const auto [names, isNew] = names_.try_emplace({database, kind});
    if (isNew && findDatabase(database) != nullptr) names->second = listNames(database, kind);
    return names->second;
  }

  const DatabaseEntry* findDatabase(const std::string& name) override {
    if (!databases_.contains(name)) {
      std::optional<DatabaseRecord> record = canBeDatabaseName(name) ? client().findDatabase(name) : std::nullopt;
      Database& database = databases_[name];
      if (record) database.entry = {record->comment, ResolvedLocation(record->location, context()).path};
      database.record = std::move(record);
    }
    const Database& database = databases_.at(name);
    return database.record ? &database.entry : nullptr;
  }

  std::shared_ptr<const Table> findTable(const ObjectName& name) override {
    const Relation& found = relation(name);
    return found.table ? found.table->table : nullptr;
  }

  const View* findView(const ObjectName& name) override {
    const Relation& found = relation(name);
    return found.view ? &*found.view : nullptr;
  }

  /// Every call in a query is looked up here, so the names come first, all at once.
  const DeclaredFunction* findFunction(const ObjectName& name) override {
    if (std::ranges::count(namesIn(name.database, ObjectKind::Function), name.name) == 0) return nullptr;
    if (!functions_.contains(name)) {
      const std::optional<FunctionRecord> record = client().findFunction(name);
      functions_[name] = record ? std::optional(functionOf(name, *record, context())) : std::nullopt;
    }
    return functions_.at(name) ? &*functions_.at(name) : nullptr;
  }

  /// Without those of partitions, which would take a call for each table.
  std::vector<TableFolder> tableFolders() override {
    std::vector<TableFolder> folders;
    const auto take = [&](const TableRecord& record) {
      const ResolvedLocation location(locationOf(record), context());
      if (location.problem.empty()) folders.push_back({record.name, location.path, location.path});
    };
    for (const std::string& database : databaseNames()) {
      try {
        client().forEachTable(database, take);
      } catch (const Refusal&) {
        continue;  // This user may not look into it.
      }
    }
    return folders;
  }

  std::string whyUnwritable(const ObjectName& name) override {
    const std::string constraint = client().enforcedConstraintOf(name);
    return constraint.empty() ? "" : fmt::format("it has a {} constraint, which Hive enforces", constraint);
  }

  bool movesFoldersOfRenamedTables() const override { return true; }

  void prepare(const CatalogChanges& changes) override {
    makeChanges(changes);
    isPrepared_ = true;
  }

  void commit(const CatalogChanges& changes) override {
    checkInvariants(changes);
    if (!std::exchange(isPrepared_, false)) makeChanges(changes);
    undoSteps_.clear();
    for (const CatalogChange& each : changes) {
      if (const auto* alter = std::get_if<change::AlterTable>(&each))
        TableChange(seenTable(alter->name), alter->after, folders_, access_).afterFiles();
      // The files of a table that it replaces may have taken the folder along.
      if (const auto* create = std::get_if<change::CreateTable>(&each); create != nullptr && create->table.isManaged)
        createLastingFolders(context().files(), create->table.location);
    }
  }

 private:
  struct Database {
    std::optional<DatabaseRecord> record;
    DatabaseEntry entry;
  };
  struct Relation {
    std::optional<SeenTable> table;
    std::optional<View> view;
  };

  Client& client() { return access_.client; }
  const StatementContext& context() const { return access_.context; }

  Texts listNames(const std::string& database, ObjectKind kind) {
    if (kind == ObjectKind::Function) return client().functionNames(database);
    if (kind == ObjectKind::View) return client().viewNames(database);
    const Texts views = namesIn(database, ObjectKind::View);
    const std::set<std::string> isView(views.begin(), views.end());
    Texts names = client().relationNames(database);
    std::erase_if(names, [&](const std::string& name) { return isView.contains(name); });
    return names;
  }

  Relation& relation(const ObjectName& name) {
    if (const auto known = relations_.find(name); known != relations_.end()) return known->second;
    Relation found;
    const std::optional<TableRecord> record =
        canBeDatabaseName(name.database) ? client().findTable(name) : std::nullopt;
    if (record && record->type == TableRecord::kView) {
      found.view = viewOf(*record, access_);
    } else if (record) {
      found.table.emplace(*record, access_);
    }
    return relations_.emplace(name, std::move(found)).first->second;
  }

  SeenTable& seenTable(const ObjectName& name) { return relation(name).table.value(); }

  const std::string& uriOfDatabase(const std::string& name) {
    if (findDatabase(name) == nullptr) throw SqlError(ErrorClass::SchemaNotFound, "database `{}` does not exist", name);
    return databases_.at(name).record.value().location;
  }

  TableRecord latestRecord(const ObjectName& name) {
    if (std::optional<TableRecord> record = client().findTable(name)) return std::move(*record);
    throw SqlError(ErrorClass::WriteConflict, "`{}` was dropped from the Metastore at `{}` while this statement ran",
                   name.toString(), client().uri());
  }

  void makeChanges(const CatalogChanges& changes) {
    // What a Metastore cannot hold must show before anything is dropped for it.
    for (const CatalogChange& each : changes) {
      const auto* create = std::get_if<change::CreateTable>(&each);
      if (create == nullptr) continue;
      recordOfNewTable(create->name, create->table, uriOfDatabase(create->name.database), access_);
      created_.insert(create->name);
    }
    for (const CatalogChange& each : changes) std::visit([&](const auto& change) { make(change); }, each);
  }

  void dropUndoably(const TableRecord& table) {
    std::vector<PartitionRecord> partitions;
    if (!table.partitionColumns.empty()) {
      client().forEachPartition(table.name, client().partitionNames(table.name, {}),
                                [&](PartitionRecord partition) { partitions.push_back(std::move(partition)); });
    }
    client().dropTable(table.name);
    undoSteps_.emplace_back([this, table, partitions] {
      client().createTable(table);
      client().addPartitions(table.name, partitions);
    });
  }

  /// The statement has failed already, and says why.
  void undoPrepared() noexcept {
    try {
      for (; !undoSteps_.empty(); undoSteps_.pop_back()) undoSteps_.back()();
    } catch (const std::exception& failure) {
      context().warn(fmt::format("the Metastore could not be put back as it was: {}", failure.what()));
    }
  }

  void make(const change::CreateDatabase& create) {
    if (!canBeDatabaseName(create.name))
      throw SqlError("`{}` cannot be the name of a database in a Metastore", create.name);
    DatabaseRecord record(create.name, client().user());
    record.comment = create.database.comment;
    if (!create.database.location.empty()) record.location = hadoopUriOf(create.database.location);
    client().createDatabase(record);
  }

  void make(const change::AlterDatabase& alter) {
    DatabaseRecord record = databases_.at(alter.name).record.value();
    record.comment = alter.database.comment;
    record.location = uriOf(alter.database.location, record.location, context());
    client().alterDatabase(alter.name, record);
    const std::optional<DatabaseRecord> altered = client().findDatabase(alter.name);
    if (altered && ResolvedLocation(altered->location, context()).path == alter.database.location) return;
    throw SqlError("the Metastore at `{}` has kept the location of `{}`", client().uri(), alter.name)
        .withHint("It changes one only since Hive 3.");
  }

  void make(const change::DropDatabase& drop) { client().dropDatabase(drop.name); }

  void make(const change::CreateTable& create) {
    const TableRecord record =
        recordOfNewTable(create.name, create.table, uriOfDatabase(create.name.database), access_);
    client().createTable(record);
    undoSteps_.emplace_back([this, name = create.name] { client().dropTable(name); });
    if (const std::string folder = placeholderOf(record, context()); !folder.empty() && context().files().info(folder))
      context().files().removeIfEmpty(folder);
    if (create.table.partitions.written().empty()) return warnOfUnlistedFolders(create);
    SeenTable created(latestRecord(create.name), access_);
    const Table filled = withPartitionsToAdd(*created.table, create.table);
    TableChange(created, filled, folders_, access_).beforeFiles([](const auto&) {});
  }

  /// Outside a Metastore, such a table would have found them.
  void warnOfUnlistedFolders(const change::CreateTable& create) {
    const Table& table = create.table;
    if (!table.findsPartitions || table.partitionColumnCount == 0 || table.isManaged) return;
    const auto isPartition = [](const FileInfo& entry) {
      return parsePartitionStep(lastNameOf(entry.path)).has_value();
    };
    const std::optional<FileInfo> top = folders_.info(table.location);
    if (!top || !top->isDirectory || std::ranges::none_of(folders_.list(table.location), isPartition)) return;
    context().warn(
        fmt::format("as in Spark, `{}` has no partitions until MSCK REPAIR TABLE finds them or they are added",
                    create.name.toString()));
  }

  void make(const change::AlterTable& alter) {
    TableChange change(seenTable(alter.name), alter.after, folders_, access_);
    change.beforeFiles([&](std::function<void()> undo) { undoSteps_.push_back(std::move(undo)); });
  }

  void make(const change::PutView& put) {
    const bool exists = relation(put.name).view.has_value();
    TableRecord record = exists ? latestRecord(put.name) : TableRecord(put.name, client().user());
    writeView(put.view, record, access_);
    if (!exists) return client().createTable(record);
    client().alterTable(put.name, record);
  }

  /// The Metastore moves the folder of a managed table, but does not know that Spark has noted it too.
  void make(const change::RenameRelation& rename) {
    TableRecord record = latestRecord(rename.from);
    record.name = rename.to;
    const std::string oldUri = record.storage.location;
    const std::string oldPath = ResolvedLocation(oldUri, context()).path;
    const bool mayMove = record.type == TableRecord::kManaged || isTrue(record.parameters, "TRANSLATED_TO_EXTERNAL");
    if (mayMove && isRemotePath(oldUri) && !oldUri.starts_with("file:") && !isRemotePath(oldPath))
      throw SqlError("the Metastore would move `{}`, but not the folder that osmia.hdfs.root puts in its place",
                     oldUri);
    const bool pathFollows =
        mayMove && !providerOf(record).empty() && ResolvedLocation(locationOf(record), context()).path == oldPath;
    if (pathFollows && oldUri == pathUnder(uriOfDatabase(rename.from.database), rename.from.name))
      setSourcePath(pathUnder(uriOfDatabase(rename.to.database), rename.to.name), record);
    client().alterTable(rename.from, record);
    if (!pathFollows) return;
    // Its versions differ in when and where they move a table.
    TableRecord renamed = latestRecord(rename.to);
    if (locationOf(renamed) == renamed.storage.location) return;
    setSourcePath(renamed.storage.location, renamed);
    client().alterTable(rename.to, renamed);
  }

  void make(const change::DropRelation& drop) {
    if (created_.contains(drop.name)) return dropUndoably(seenTable(drop.name).record);
    client().dropTable(drop.name);
  }

  /// A function's resources cannot be altered in Hive 2.3, so one that is replaced is dropped first.
  void make(const change::PutFunction& put) {
    const DeclaredFunction& function = put.function;
    if (function.className.empty()) {
      throw SqlError(ErrorClass::UnsupportedFeature, "a Metastore cannot hold a function that is written in SQL")
          .withHint("Make it TEMPORARY.");
    }
    FunctionRecord record(put.name, client().user());
    record.className = function.className;
    record.resources = function.resources;
    if (!function.library.empty()) record.resources = {{FunctionResource::Kind::File, hadoopUriOf(function.library)}};
    if (const std::optional<FunctionRecord> old = client().findFunction(put.name)) {
      if (old->className == record.className && (record.resources.empty() || record.resources == old->resources))
        return;
      client().dropFunction(put.name);
      undoSteps_.emplace_back([this, old = *old] { client().createFunction(old); });
    }
    client().createFunction(record);
  }

  void make(const change::DropFunction& drop) { client().dropFunction(drop.name); }

  Access access_;
  FolderSnapshot& folders_;
  std::map<std::string, Database> databases_;
  std::map<std::pair<std::string, ObjectKind>, Texts> names_;
  std::map<ObjectName, Relation> relations_;
  std::map<ObjectName, std::optional<DeclaredFunction>> functions_;
  /// The names that the statement creates tables under.
  std::set<ObjectName> created_;
  bool isPrepared_ = false;
  /// What takes back the changes that have been made but not committed, if it is run from the last to the first.
  std::vector<std::function<void()>> undoSteps_;
};

}  // namespace

std::shared_ptr<KeptConnection> makeKeptConnection() { return std::make_shared<KeptConnection>(); }

std::unique_ptr<Catalog> openCatalog(std::shared_ptr<KeptConnection> connection, FolderSnapshot& folders,
                                     SchemaTextParser parseType, const StatementContext& context) {
  return std::make_unique<MetastoreCatalog>(std::move(connection), folders, parseType, context);
}

}  // namespace osmia::engine::metastore

#include "api/session/statement_scope.h"

#include "api/plugin/registration.h"
#include "api/session/stored_conversion.h"
#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "storage/mysql/mysql_table.h"
#include "storage/table/column_inference.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

/// Spark shares this database between the sessions of one application; here it is each session's own.
constexpr std::string_view kGlobalTemporary = "global_temp";

template <typename Map>
void appendKeys(const Map& map, std::vector<std::string>& keys) {
  for (const auto& entry : map) keys.push_back(entry.first);
}

bool hasRelation(const Catalog& catalog, const Address& address) {
  const auto database = catalog.databases.find(address.database);
  return database != catalog.databases.end() &&
         (database->second.tables.contains(address.name) || database->second.views.contains(address.name));
}

bool isFormatName(std::string_view name) {
  return name == "csv" || name == "json" || name == "parquet" || name == "text" || name == "orc" || name == "avro";
}

}  // namespace

const FunctionRegistry& StatementScope::functions() {
  if (!functions_) functions_ = session_.shared->functions();
  return *functions_;
}

const Catalog& StatementScope::catalog(bool isTemporary) {
  Access& held = access(isTemporary);
  if (held.transaction) return *held.transaction->snapshot();
  if (!held.snapshot) held.snapshot = warehouse(isTemporary).snapshot();
  return *held.snapshot;
}

Transaction& StatementScope::transaction(bool isTemporary) {
  Access& held = access(isTemporary);
  held.snapshot = nullptr;
  if (!held.transaction) held.transaction = std::make_unique<Transaction>(warehouse(isTemporary), context_);
  return *held.transaction;
}

DatabaseEntry& StatementScope::databaseToChange(const Address& address) {
  Catalog& changed = transaction(address.isTemporary).catalog();
  if (!address.isTemporary) database(address);
  return changed.databases[address.database];
}

std::optional<std::string> StatementScope::findTableIn(const std::string& folder, const std::string& except) {
  if (!tablesByFolder_) {
    tablesByFolder_.emplace();
    for (const auto& [databaseName, database] : catalog(false).databases) {
      for (const auto& [name, table] : database.tables) {
        if (table->location.empty()) continue;
        const std::pair<std::string, std::string> owner(databaseName + "." + name, table->location);
        tablesByFolder_->emplace(realPathOf(table->location) + "/", owner);
        for (const auto& partition : table->partitions) {
          if (!partition.second.location.empty())
            tablesByFolder_->emplace(realPathOf(partition.second.location) + "/", owner);
        }
      }
    }
  }
  const std::string prefix = realPathOf(folder) + "/";
  for (auto each = tablesByFolder_->lower_bound(prefix);
       each != tablesByFolder_->end() && each->first.starts_with(prefix); ++each) {
    const auto& [name, location] = each->second;
    if (location != except) return name;
  }
  return std::nullopt;
}

FolderAccess StatementScope::folderAccess() {
  return {folders_, folderWrites_, context_, session_.shared->options.warehouse,
          [this](const std::string& folder, const std::string& except) { return findTableIn(folder, except); }};
}

void StatementScope::commit() {
  folderWrites_.commit();
  if (permanent_.transaction) permanent_.transaction->commit();
  if (temporary_.transaction) temporary_.transaction->commit();
}

const DatabaseEntry& StatementScope::database(const Address& address) {
  const auto& databases = catalog(address.isTemporary).databases;
  if (const auto found = databases.find(address.database); found != databases.end()) return found->second;
  std::vector<std::string> names;
  appendKeys(databases, names);
  throw SqlError(address.span, "database `{}` does not exist", address.database)
      .suggestClosest(address.database, names);
}

Address StatementScope::addressOfNew(const ast::QualifiedName& name, bool isTemporary) const {
  const std::string written = toLowerAscii(name.database);
  const std::string database = isTemporary
                                   ? std::string(written == kGlobalTemporary ? kGlobalTemporary : kDefaultDatabase)
                               : written.empty() ? context_.currentDatabase()
                                                 : written;
  return {isTemporary, database, toLowerAscii(name.name), name.span};
}

Address StatementScope::addressOfRelation(const ast::QualifiedName& name, const std::string& currentDatabase,
                                          bool seesTemporary) {
  const Address temporary = addressOfNew(name, true);
  if (seesTemporary && name.database.empty() && session_.hostTables.contains(temporary.name))
    throw SqlError(name.span, "`{}` is registered Arrow data, which only a query can use", name.name);
  if (seesTemporary && hasRelation(catalog(true), temporary) &&
      (name.database.empty() || temporary.database == kGlobalTemporary))
    return temporary;
  Address permanent{false, name.database.empty() ? currentDatabase : toLowerAscii(name.database), temporary.name,
                    name.span};
  // Hive lets a temporary table be named with its database.
  const bool isTemporaryTable =
      seesTemporary && database({true, std::string(kDefaultDatabase)}).tables.contains(temporary.name);
  return isTemporaryTable && !hasRelation(catalog(false), permanent) ? temporary : permanent;
}

const std::shared_ptr<const Table>& StatementScope::table(const Address& address) {
  const DatabaseEntry& entry = database(address);
  if (entry.views.contains(address.name)) throw SqlError(address.span, "`{}` is a view, not a table", address.name);
  if (!entry.tables.contains(address.name)) failForMissingRelation(address);
  return entry.tables.at(address.name);
}

void StatementScope::failForMissingRelation(const Address& address) {
  std::vector<std::string> names;
  for (const DatabaseEntry* entry : {&database(address), &database({true, std::string(kDefaultDatabase)})}) {
    appendKeys(entry->tables, names);
    appendKeys(entry->views, names);
  }
  SqlError error(address.span, "table or view `{}` does not exist in database `{}`", address.name, address.database);
  if (names.empty() && session_.shared->options.warehouse.empty())
    error = error.withHint("Tables outlive a run only in a warehouse: give one with -w DIR.");
  throw error.suggestClosest(address.name, names);
}

TableReaderPtr StatementScope::read(const std::shared_ptr<const Table>& table, bool isTemporary) {
  if (table->isRemote()) return readMysqlTable(table, context_);
  if (!table->isStored()) return readFileTable(table, folders_, context_);
  const auto convert = [&context = context_](const VectorPtr& values, const Type& type) {
    return convertStoredValues(values, type, context);
  };
  return readStoredTable(table, warehouse(isTemporary), convert, context_);
}

/// A write to a folder announces its new partitions in the catalog before it commits its files. So the catalog must be
/// looked at after the folder, or the rows in those partitions would be missed.
std::shared_ptr<const Table> StatementScope::withAnnouncedPartitions(const Address& address) {
  const std::shared_ptr<const Table>& seen = table(address);
  if (seen->location.empty() || seen->partitionColumnCount == 0 || address.isTemporary) return seen;
  folders_.enter(seen->location);
  const Snapshot latest = warehouse(false).snapshot();
  if (!hasRelation(*latest, address)) return seen;
  const auto& tables = latest->databases.at(address.database).tables;
  const auto now = tables.find(address.name);
  if (now == tables.end() || now->second == seen || now->second->location != seen->location ||
      now->second->partitionSchema() != seen->partitionSchema())
    return seen;
  auto both = std::make_shared<Table>(*seen);
  both->partitions.insert(now->second->partitions.begin(), now->second->partitions.end());
  std::erase_if(both->droppedPartitions,
                [&](const std::string& name) { return !now->second->droppedPartitions.contains(name); });
  return both;
}

Environment::Relation StatementScope::findRelation(const ast::QualifiedName& name, const std::string& currentDatabase,
                                                   bool seesTemporary) {
  if (const auto given = session_.hostTables.find(toLowerAscii(name.name));
      given != session_.hostTables.end() && seesTemporary && name.database.empty())
    return {.table = given->second, .isTemporary = true};
  const Address address = addressOfRelation(name, currentDatabase, seesTemporary);
  if (isFormatName(address.database) && !catalog(false).databases.contains(address.database)) {
    const auto files = std::make_shared<Table>(Table{.format = {.name = address.database, .isSparkSource = true},
                                                     .location = resolvePath(name.name, false, context_)});
    inferColumns(*files, folders_, context_);
    return {.database = address.database, .table = read(files, false), .shownOrder = files->shownOrder};
  }
  Relation found{.database = address.isTemporary ? "" : address.database, .isTemporary = address.isTemporary};
  const DatabaseEntry& entry = database(address);
  if (entry.views.contains(address.name)) {
    found.view = &entry.views.at(address.name);
  } else {
    found.table = read(withAnnouncedPartitions(address), address.isTemporary);
    found.shownOrder = table(address)->shownOrder;
    for (const TableColumn& column : table(address)->columns)
      found.declarations.push_back({column.charLength, column.varcharLength, column.comment});
  }
  return found;
}

const DeclaredFunction* StatementScope::findDeclared(bool isTemporary, const std::string& database,
                                                     const std::string& name) {
  const auto& databases = catalog(isTemporary).databases;
  const auto entry = databases.find(database);
  return entry != databases.end() && entry->second.functions.contains(name) ? &entry->second.functions.at(name)
                                                                            : nullptr;
}

FunctionPtr StatementScope::findClass(const DeclaredFunction& declared) {
  if (!declared.library.empty()) {
    loadPlugin(*session_.shared, declared.library);
    functions_ = session_.shared->functions();
  }
  if (FunctionPtr function = functions().findClass(declared.className)) return function;
  if (!declared.library.empty()) {
    throw SqlError("`{}` registers no function under the class name `{}`", declared.library, declared.className)
        .withHint(
            "List it among the function's classNames, or load the plugin with ADD LIBRARY and use its own names.");
  }
  throw SqlError("no function is registered under the class name `{}`", declared.className)
      .withHint(
          "Osmia runs no Java. Write the function as a C++ plugin and declare it with USING LIBRARY 'plugin.so', or in "
          "SQL with CREATE FUNCTION ... RETURN.");
}

Environment::Callable StatementScope::findFunction(const ast::QualifiedName& written,
                                                   const std::string& currentDatabase) {
  const std::string name = toLowerAscii(written.name);
  const std::string database = written.database.empty() ? currentDatabase : toLowerAscii(written.database);
  const DeclaredFunction* declared =
      written.database.empty() ? findDeclared(true, std::string(kDefaultDatabase), name) : nullptr;
  if (declared == nullptr) declared = findDeclared(false, database, name);
  if (declared == nullptr && written.database.empty() && !functions().find(name))
    declared = findDeclared(false, std::string(kDefaultDatabase), name);
  if (declared != nullptr)
    return declared->className.empty() ? Callable{.inSql = declared} : Callable{.function = findClass(*declared)};
  if (FunctionPtr function = functions().find(name); function && written.database.empty())
    return {.function = function};

  std::vector<std::string> names = functions().names();
  appendKeys(this->database({true, std::string(kDefaultDatabase)}).functions, names);
  appendKeys(this->database({false, database, name, written.span}).functions, names);
  throw SqlError(written.span, "function `{}` does not exist", written.name).suggestClosest(name, names);
}

Value StatementScope::parameter(size_t index) const {
  if (index >= parameters.size()) throw SqlError("`?` has no value; it stands only in a prepared statement");
  return parameters[index];
}

}  // namespace osmia::engine

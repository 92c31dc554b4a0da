#include "api/session/statement_scope.h"

#include <algorithm>
#include <utility>

#include "api/plugin/registration.h"
#include "api/session/stored_conversion.h"
#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "executor/recursion.h"
#include "functions/json/schema_text.h"
#include "functions/registry/lacking_functions.h"
#include "storage/metastore/metastore_catalog.h"
#include "storage/metastore/options.h"
#include "storage/mysql/mysql_table.h"
#include "storage/table/column_inference.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

using ObjectKind = Catalog::ObjectKind;

bool isFormatName(std::string_view name) {
  return name == "csv" || name == "json" || name == "parquet" || name == "text" || name == "orc" || name == "avro";
}

void checkIsReadable(const Address& address, const std::string& whyNot) {
  if (!whyNot.empty()) throw SqlError(address.span, "cannot read `{}`: {}", address.toString(), whyNot);
}

}  // namespace

const FunctionRegistry& StatementScope::functions() {
  if (!functions_) functions_ = session_.shared->functions();
  return *functions_;
}

Waiter StatementScope::waiter() const {
  return {context_, [&output = output_](std::string notice) { output.notify(std::move(notice)); }};
}

bool StatementScope::usesMetastore() const { return metastore_ || metastore::isConfigured(context_); }

Catalog& StatementScope::catalog(bool isTemporary) {
  if (isTemporary) return transaction(true);
  if (!context_.isDryRun()) return permanentCatalog();
  if (!draft_) draft_ = session_.shared->draft->over(permanentCatalog());
  return *draft_;
}

Catalog& StatementScope::permanentCatalog() {
  if (!usesMetastore()) return transaction(false);
  if (!session_.metastore) session_.metastore = metastore::makeKeptConnection();
  if (!metastore_) metastore_ = metastore::openCatalog(session_.metastore, folders_, parseSchemaText, context_);
  return *metastore_;
}

Transaction& StatementScope::transaction(bool isTemporary) {
  std::unique_ptr<Transaction>& held = access(isTemporary).transaction;
  if (!held) held = std::make_unique<Transaction>(warehouse(isTemporary), waiter());
  return *held;
}

void StatementScope::takeTurns(const Turns& turns) {
  if (!turns.tables.empty()) transaction(false).takeTurns(turns.tables);
  if (!turns.folders.empty()) folderWrites_.takeTurns(turns.folders);
}

Turns StatementScope::turns() const {
  return {permanent_.transaction ? permanent_.transaction->turns() : std::set<ObjectName>(), folderWrites_.locations()};
}

void StatementScope::finishLookups() {
  for (const Access* held : {&permanent_, &temporary_}) {
    if (held->transaction) held->transaction->finishLookups();
  }
}

/// Nobody else can change a temporary table, so its id does no harm among those of the warehouse.
void StatementScope::noteRead(const Table& table, const PartitionFilter& partitions) {
  if (permanent_.transaction) permanent_.transaction->noteRead(table, partitions);
}

void StatementScope::commit(const std::function<void()>& onServers) {
  const bool commitsElsewhere = !folderWrites_.isEmpty() || onServers;
  const bool preparesCatalog = commitsElsewhere && !permanent_.changes.empty();
  if (preparesCatalog && !usesMetastore()) catalog(false).prepare(permanent_.changes);
  folderWrites_.prepare();
  for (const bool isTemporary : {false, true}) {
    const CatalogChanges announcements = std::exchange(access(isTemporary).announcements, {});
    if (!announcements.empty()) catalog(isTemporary).commit(announcements);
  }
  // A Metastore changes as it prepares, so it waits until the folders can meet no conflict.
  if (preparesCatalog && usesMetastore()) catalog(false).prepare(permanent_.changes);
  folderWrites_.commit();
  if (onServers) onServers();
  try {
    for (const bool isTemporary : {false, true}) {
      const CatalogChanges changes = std::exchange(access(isTemporary).changes, {});
      if (!changes.empty()) catalog(isTemporary).commit(changes);
    }
  } catch (const WriteConflict& conflict) {
    if (commitsElsewhere)
      throw SqlError(ErrorClass::WriteConflict, "{}", conflict.what());  // To run again would write those rows twice.
    throw;
  }
}

std::vector<std::pair<Warehouse*, ChangedTable>> StatementScope::changedTables() const {
  std::vector<std::pair<Warehouse*, ChangedTable>> changed;
  for (const Access* held : {&permanent_, &temporary_}) {
    if (!held->transaction) continue;
    for (const ChangedTable& table : held->transaction->changedTables())
      changed.emplace_back(&held->transaction->warehouse(), table);
  }
  return changed;
}

std::optional<std::string> StatementScope::findTableIn(const std::string& folder, const std::string& except) {
  if (!tablesByFolder_) {
    tablesByFolder_.emplace();
    for (const Catalog::TableFolder& each : catalog(false).tableFolders())
      tablesByFolder_->emplace(realPathOf(each.folder) + "/", std::pair(each.table.toString(), each.tableLocation));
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
  context_.refuseIfReadOnly();
  return {folders_, folderWrites_, context_, session_.shared->options.warehouse,
          [this](const std::string& folder, const std::string& except) { return findTableIn(folder, except); }};
}

const DatabaseEntry& StatementScope::database(const Address& address) {
  Catalog& source = catalog(address.isTemporary);
  if (const DatabaseEntry* found = source.findDatabase(address.database)) return *found;
  throw SqlError(ErrorClass::SchemaNotFound, address.span, "database `{}` does not exist", address.database)
      .suggestClosest(address.database, source.databaseNames());
}

bool StatementScope::hasRelation(const Address& address) {
  Catalog& source = catalog(address.isTemporary);
  return source.findTable(address.objectName()) != nullptr || source.findView(address.objectName()) != nullptr;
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
    throw SqlError(ErrorClass::WrongCommandForObjectType, name.span,
                   "`{}` is registered Arrow data, which only a query can use", name.name);
  if (seesTemporary && hasRelation(temporary) && (name.database.empty() || temporary.database == kGlobalTemporary))
    return temporary;
  Address permanent{false, name.database.empty() ? currentDatabase : toLowerAscii(name.database), temporary.name,
                    name.span};
  // Hive lets a temporary table be named with its database.
  const bool isTemporaryTable =
      seesTemporary && catalog(true).findTable({std::string(kDefaultDatabase), temporary.name}) != nullptr;
  return isTemporaryTable && !hasRelation(permanent) ? temporary : permanent;
}

std::shared_ptr<const Table> StatementScope::findTable(const Address& address) {
  std::shared_ptr<const Table> found = catalog(address.isTemporary).findTable(address.objectName());
  if (!found) database(address);
  return found;
}

const View* StatementScope::findView(const Address& address) {
  database(address);
  return catalog(address.isTemporary).findView(address.objectName());
}

std::shared_ptr<const Table> StatementScope::table(const Address& address) {
  if (std::shared_ptr<const Table> found = findTable(address)) return found;
  if (findView(address) != nullptr)
    throw SqlError(ErrorClass::WrongCommandForObjectType, address.span, "`{}` is a view, not a table", address.name);
  failForMissingRelation(address);
}

std::shared_ptr<const Table> StatementScope::tableToChange(const Address& address) {
  std::shared_ptr<const Table> found = table(address);
  std::string why = found->whyUnwritable;
  if (why.empty()) why = catalog(address.isTemporary).whyUnwritable(address.objectName());
  if (!why.empty()) throw SqlError(address.span, "cannot change `{}`: {}", address.toString(), why);
  return found;
}

std::vector<std::string> StatementScope::databasesWith(const std::string& relation) {
  constexpr size_t kMostToAskFor = 100;  // In a Metastore, each is a request.
  std::vector<std::string> databases = catalog(false).databaseNames();
  if (usesMetastore() && databases.size() > kMostToAskFor) return {};
  std::erase_if(databases, [&](const std::string& database) {
    try {
      return !hasRelation({false, database, relation});
    } catch (const SqlError&) {
      return true;  // This user may not look there.
    }
  });
  return databases;
}

void StatementScope::failForMissingRelation(const Address& address) {
  database(address);
  if (context_.isDryRun() && session_.shared->draft->isUndefined(address.name))
    throw SqlError(ErrorClass::NotChecked, address.span, "it uses `{}`, whose CREATE has not passed", address.name);
  std::vector<std::string> names;
  for (const ObjectKind kind : {ObjectKind::Table, ObjectKind::View}) {
    std::ranges::move(catalog(address.isTemporary).namesIn(address.database, kind), std::back_inserter(names));
    std::ranges::move(catalog(true).namesIn(std::string(kDefaultDatabase), kind), std::back_inserter(names));
  }
  SqlError error(ErrorClass::TableOrViewNotFound, address.span, "table or view `{}` does not exist in database `{}`",
                 address.name, address.database);
  if (const std::vector<std::string> others = databasesWith(address.name); !others.empty()) {
    throw error.withHint(fmt::format("It is in the database `{}`: write {}.{}, or USE {}.",
                                     joinText(others, "` and in `"), others[0], address.name, others[0]));
  }
  if (names.empty() && !usesMetastore() && session_.shared->options.warehouse.empty())
    error = error.withHint("Tables outlive a run only in a warehouse: give one with -w DIR.");
  throw error.suggestClosest(address.name, names);
}

Environment::Relation StatementScope::relationOf(const Address& address, RowIds* rowIds) {
  checkIsReadable(address, this->table(address)->whyUnreadable);
  const std::shared_ptr<const Table> table = withAnnouncedPartitions(address);
  Relation found{.database = address.isTemporary ? "" : address.database,
                 .shownOrder = table->shownOrder,
                 .isTemporary = address.isTemporary};
  for (const TableColumn& column : table->columns)
    found.declarations.push_back({column.charLength, column.varcharLength, column.comment});
  if (rowIds != nullptr)
    found.declarations.emplace(found.declarations.begin() + static_cast<ptrdiff_t>(table->dataColumnCount()));

  const auto convert = [&context = context_](const VectorPtr& values, const Type& type) {
    return convertStoredValues(values, type, context);
  };
  switch (table->kind) {
    case TableKind::Stored:
      found.table = readStoredTable(table, transaction(address.isTemporary), convert, context_, rowIds);
      break;
    case TableKind::Folder: found.table = readFileTable(table, folders_, context_); break;
    case TableKind::Mysql:
      found.table =
          context_.isDryRun() ? readFiles({}, {}, table->schema(), context_) : readMysqlTable(table, context_);
      break;
  }
  return found;
}

/// A write to a folder announces its new partitions in the catalog before it commits its files. So the catalog must be
/// looked at after the folder, or the rows in those partitions would be missed.
std::shared_ptr<const Table> StatementScope::withAnnouncedPartitions(const Address& address) {
  std::shared_ptr<const Table> seen = table(address);
  if (!seen->is(TableKind::Folder) || seen->partitionColumnCount == 0 || address.isTemporary) return seen;
  folders_.enter(seen->location);
  std::shared_ptr<const Table> now = catalog(false).findLatestTable(address.objectName());
  return now && now->id == seen->id && now->location == seen->location ? now : seen;
}

Environment::Relation StatementScope::findRelation(const ast::QualifiedName& name, const std::string& currentDatabase,
                                                   bool seesTemporary) {
  if (const auto given = session_.hostTables.find(toLowerAscii(name.name));
      given != session_.hostTables.end() && seesTemporary && name.database.empty())
    return {.table = given->second, .isTemporary = true};
  const Address address = addressOfRelation(name, currentDatabase, seesTemporary);
  if (isFormatName(address.database) && catalog(false).findDatabase(address.database) == nullptr) {
    const auto files = std::make_shared<Table>(Table{.kind = TableKind::Folder,
                                                     .format = {.name = address.database, .isSparkSource = true},
                                                     .location = resolvePath(name.name, false, context_)});
    inferColumns(*files, folders_, context_);
    return {.database = address.database,
            .table = readFileTable(files, folders_, context_),
            .shownOrder = files->shownOrder};
  }
  const View* view = findView(address);
  if (view == nullptr) return relationOf(address);
  checkIsReadable(address, view->whyUnreadable);
  return {.database = address.isTemporary ? "" : address.database, .view = view, .isTemporary = address.isTemporary};
}

FunctionPtr StatementScope::findClass(const std::string& name, const DeclaredFunction& declared) {
  if (!declared.library.empty()) {
    context_.refuseInDryRun(fmt::format("load the library that holds `{}`", name));
    loadPlugin(*session_.shared, declared.library);
    functions_ = session_.shared->functions();
    if (FunctionPtr function = functions().findClass(declared.className)) return function;
    throw SqlError(ErrorClass::FailedToLoadRoutine, "`{}` registers no function under the class name `{}`",
                   declared.library, declared.className)
        .withHint(
            "List it among the function's classNames, or load the plugin with ADD LIBRARY and use its own names.");
  }

  FunctionPtr& function = classes_[{name, declared.className}];
  if (!function && !session_.java.isInUsersJar(declared, context_))
    function = functions().findClass(declared.className);
  if (!function) context_.refuseInDryRun(fmt::format("start Java, which alone knows the types of `{}`", name));
  if (!function) function = session_.java.load(name, declared, context_);
  return function;
}

std::string StatementScope::folderForScripts() {
  context_.refuseToGuest("start a script");
  if (!session_.shared->options.allowPlugins)
    throw SqlError(ErrorClass::InsufficientPermissions, "no script can be run: this program forbids plugins");
  const auto isJar = [](const FunctionResource& each) { return each.kind == FunctionResource::Kind::Jar; };
  AddedResources& added = session_.addedResources;
  return std::ranges::all_of(added.all(), isJar) ? "" : added.workingFolder({}, context_);
}

Environment::Callable StatementScope::findFunction(const ast::QualifiedName& written,
                                                   const std::string& currentDatabase) {
  const std::string name = toLowerAscii(written.name);
  const std::string database = written.database.empty() ? currentDatabase : toLowerAscii(written.database);
  const DeclaredFunction* declared =
      written.database.empty() ? catalog(true).findFunction({std::string(kDefaultDatabase), name}) : nullptr;
  if (declared == nullptr) declared = catalog(false).findFunction({database, name});
  if (declared == nullptr && written.database.empty() && !functions().find(name))
    declared = catalog(false).findFunction({std::string(kDefaultDatabase), name});
  if (declared != nullptr && declared->className.empty()) return {.inSql = declared};
  // Calls with the same name count as the same, and two databases may each have a function of this one.
  if (declared != nullptr)
    return {.function = findClass(written.database.empty() ? name : database + "." + name, *declared)};
  if (FunctionPtr function = functions().find(name); function && written.database.empty())
    return {.function = function};
  if (const auto inJava = JavaClasses::builtIn(name); inJava && written.database.empty()) {
    context_.refuseToGuest(fmt::format("call `{}`, which runs in Java", name));
    return {.function = findClass(name, *inJava)};
  }

  if (const std::optional<std::string_view> feature = lackingFeatureOf(name)) {
    throw SqlError(ErrorClass::UnresolvedRoutine, written.span, "function `{}` is not supported: Osmia lacks {}",
                   written.name, *feature);
  }

  std::vector<std::string> names = functions().names();
  this->database({false, database, name, written.span});
  std::ranges::move(catalog(true).namesIn(std::string(kDefaultDatabase), ObjectKind::Function),
                    std::back_inserter(names));
  std::ranges::move(catalog(false).namesIn(database, ObjectKind::Function), std::back_inserter(names));
  throw SqlError(ErrorClass::UnresolvedRoutine, written.span, "function `{}` does not exist", written.name)
      .suggestClosest(name, names);
}

Value StatementScope::parameter(const ast::Parameter& parameter) const {
  if (parameter.name.empty() && parameter.index < parameters.size()) return parameters[parameter.index];
  if (const auto named = namedParameters.find(toLowerAscii(parameter.name)); named != namedParameters.end())
    return named->second;
  if (parameter.name.empty()) {
    throw SqlError(ErrorClass::UnboundSqlParameter,
                   "`?` has no value; it stands only in a prepared statement or in EXECUTE IMMEDIATE");
  }
  throw SqlError(ErrorClass::UnboundSqlParameter, "`:{}` has no value; EXECUTE IMMEDIATE gives one with USING",
                 parameter.name);
}

std::optional<Value> StatementScope::findVariable(std::span<const ast::Name> name) const {
  const Variable* variable = session_.variables.find(name);
  return variable != nullptr ? std::optional(variable->value) : std::nullopt;
}

std::unique_ptr<Recursion> StatementScope::beginRecursion(std::string name, Recursion::Branch anchor) {
  return makeRecursion(std::move(name), std::move(anchor), plans_);
}

}  // namespace osmia::engine

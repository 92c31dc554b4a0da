#pragma once

#include <deque>

#include "api/session/session.h"
#include "planner/binder/binder.h"
#include "storage/table/deleted_rows.h"
#include "storage/table/folder_table_change.h"

namespace osmia::engine {

/// Where a statement's rows go.
class RowOutput {
 public:
  virtual ~RowOutput() = default;

  /// From here on the caller's thread goes its own way, so the statement must leave the session alone.
  /// `declarations` may be empty.
  virtual void announce(const Schema& columns, std::vector<osmia::Declaration> declarations) = 0;
  virtual void deliver(Batch rows) = 0;
  virtual void countWritten(uint64_t rows) = 0;
  virtual void countChanged(uint64_t rows) = 0;
  /// Tells the user something before the statement has ended.
  virtual void notify(std::string notice) = 0;
};

/// Where a table, view or function is or would be.
struct Address {
  bool isTemporary = false;
  std::string database;
  std::string name;
  Span span;

  std::string toString() const { return isTemporary ? name : database + "." + name; }
  ObjectName objectName() const { return {database, name}; }
};

/// The targets for whose commits a statement needs its turn.
struct Turns {
  std::set<ObjectName> tables;
  std::set<std::string> folders;
};

/// One statement's view of its catalog, of folders and of the session's temporary objects, and its changes to them.
class StatementScope final : public Environment {
 public:
  StatementScope(Session& session, const StatementContext& context, RowOutput& output)
      : session_(session), context_(context), output_(output) {}

  Session& session() const { return session_; }
  const StatementContext& context() const { return context_; }
  RowOutput& output() const { return output_; }
  PlanContext& plans() { return plans_; }
  Binder& binder() { return binder_; }
  const FunctionRegistry& functions();

  /// The session's temporary objects, or else the warehouse or the Metastore.
  Catalog& catalog(bool isTemporary);
  bool usesMetastore() const;
  /// For the rows of stored tables.
  Transaction& transaction(bool isTemporary);
  FolderSnapshot& folders() { return folders_; }
  FolderWrites& folderWrites() { return folderWrites_; }
  /// For changing the files of a table.
  FolderAccess folderAccess();

  /// Before anything is looked up: keeps all others from committing to these, so the statement meets no conflict.
  void takeTurns(const Turns& turns);
  Turns turns() const;
  /// Says that no further table will be looked up, so the space of others can be reclaimed however long this runs.
  void finishLookups();
  /// Says that the statement's outcome depends on which of these partitions exist.
  void noteRead(const Table& table, const PartitionFilter& partitions);

  /// Adds to what the statement will commit.
  void change(bool isTemporary, CatalogChange change) { access(isTemporary).changes.push_back(std::move(change)); }
  /// Adds to what it will commit just before its folders, once nothing but a fault can stop it. It must do no harm if
  /// the rest is never committed.
  void announce(bool isTemporary, CatalogChange change) {
    access(isTemporary).announcements.push_back(std::move(change));
  }
  /// Folders first, then whatever `onServers` commits, then the catalog. The statement may go on, and commit again.
  void commit(const std::function<void()>& onServers = nullptr);
  /// What its commits have left for compaction.
  std::vector<std::pair<Warehouse*, ChangedTable>> changedTables() const;

  /// Throws if the database does not exist.
  const DatabaseEntry& database(const Address& address);
  /// Where a new object of this name goes.
  Address addressOfNew(const ast::QualifiedName& name, bool isTemporary) const;
  /// The temporary table or view of this name if there is one, else the warehouse's.
  Address addressOfRelation(const ast::QualifiedName& name, const std::string& currentDatabase, bool seesTemporary);
  Address addressOfRelation(const ast::QualifiedName& name) {
    return addressOfRelation(name, context_.currentDatabase(), true);
  }
  /// Throws if there is no such table.
  std::shared_ptr<const Table> table(const Address& address);
  /// Also throws if the table must stay as it is.
  std::shared_ptr<const Table> tableToChange(const Address& address);
  /// These two are null if there is none, and throw if there is no such database.
  std::shared_ptr<const Table> findTable(const Address& address);
  const View* findView(const Address& address);
  [[noreturn]] void failForMissingRelation(const Address& address);

  /// A table for a query to read. With `rowIds`, a stored one gives its rows' ids too.
  Relation relationOf(const Address& address, RowIds* rowIds = nullptr);
  RowIds& newRowIds() { return rowIds_.emplace_back(); }

  /// The function that a declaration names: the class itself if a user's jar holds it, else what is registered under
  /// its name, else one of Hive's. Throws if there is none.
  FunctionPtr findClass(const std::string& name, const DeclaredFunction& declared);

  Relation findRelation(const ast::QualifiedName& name, const std::string& currentDatabase,
                        bool seesTemporary) override;
  Callable findFunction(const ast::QualifiedName& name, const std::string& currentDatabase) override;
  std::string folderForScripts() override;
  Value parameter(const ast::Parameter& parameter) const override;
  std::optional<Value> findVariable(std::span<const ast::Name> name) const override;
  std::unique_ptr<Recursion> beginRecursion(std::string name, Recursion::Branch anchor) override;

  std::vector<Value> parameters;
  /// By their names in lower case.
  std::map<std::string, Value> namedParameters;

 private:
  struct Access {
    std::unique_ptr<Transaction> transaction;
    CatalogChanges announcements;
    CatalogChanges changes;
  };

  Warehouse& warehouse(bool isTemporary) const {
    return isTemporary ? *session_.temporary : *session_.shared->warehouse;
  }
  std::shared_ptr<const Table> withAnnouncedPartitions(const Address& address);
  std::optional<std::string> findTableIn(const std::string& folder, const std::string& except);
  Access& access(bool isTemporary) { return isTemporary ? temporary_ : permanent_; }
  bool hasRelation(const Address& address);
  Catalog& permanentCatalog();
  std::vector<std::string> databasesWith(const std::string& relation);
  Waiter waiter() const;

  Session& session_;
  const StatementContext& context_;
  RowOutput& output_;
  FolderSnapshot folders_{context_.files()};
  FolderWrites folderWrites_{folders_, waiter()};
  std::deque<RowIds> rowIds_;
  /// The name and location of each table, by the real paths of its folders with a `/` at the end. Filled on first use.
  std::optional<std::multimap<std::string, std::pair<std::string, std::string>>> tablesByFolder_;
  PlanContext plans_{context_};
  Binder binder_{plans_, *this};
  std::shared_ptr<const FunctionRegistry> functions_;
  /// By name and class, so that each is looked for once however often it is called.
  std::map<std::pair<std::string, std::string>, FunctionPtr> classes_;
  std::unique_ptr<Catalog> metastore_;
  Access permanent_;
  Access temporary_;
  /// In a dry run, it lies over the warehouse or the Metastore.
  std::unique_ptr<Catalog> draft_;
};

}  // namespace osmia::engine

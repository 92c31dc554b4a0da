#pragma once

#include "api/session/session.h"
#include "planner/binder/binder.h"
#include "storage/table/folder_table_change.h"

namespace osmia::engine {

/// Where a statement's rows go.
class RowOutput {
 public:
  virtual ~RowOutput() = default;

  /// From here on the caller's thread goes its own way, so the statement must leave the session alone.
  virtual void announce(const Schema& columns) = 0;
  virtual void deliver(Batch rows) = 0;
  virtual void countWritten(uint64_t rows) = 0;
};

/// Where a table, view or function is or would be.
struct Address {
  bool isTemporary = false;
  std::string database;
  std::string name;
  Span span;

  std::string toString() const { return isTemporary ? name : database + "." + name; }
};

/// One statement's view of the warehouse and of the session's temporary objects, and its changes to them.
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

  /// What the statement sees: one snapshot throughout.
  const Catalog& catalog(bool isTemporary);
  /// Waits for other writers. Call it before anything is bound, so that the statement reads what it will change.
  Transaction& transaction(bool isTemporary);
  /// The copy to change, in that transaction.
  DatabaseEntry& databaseToChange(const Address& address);
  FolderSnapshot& folders() { return folders_; }
  FolderWrites& folderWrites() { return folderWrites_; }
  FolderAccess folderAccess();
  /// Folders first, then the warehouse. The statement may go on, and commit again.
  void commit();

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
  const std::shared_ptr<const Table>& table(const Address& address);
  [[noreturn]] void failForMissingRelation(const Address& address);

  TableReaderPtr read(const std::shared_ptr<const Table>& table, bool isTemporary);

  /// The registered function that a declaration names. Throws if there is none.
  FunctionPtr findClass(const DeclaredFunction& declared);

  Relation findRelation(const ast::QualifiedName& name, const std::string& currentDatabase,
                        bool seesTemporary) override;
  Callable findFunction(const ast::QualifiedName& name, const std::string& currentDatabase) override;
  Value parameter(size_t index) const override;

  std::vector<Value> parameters;

 private:
  struct Access {
    std::unique_ptr<Transaction> transaction;
    Snapshot snapshot;
  };

  Warehouse& warehouse(bool isTemporary) const {
    return isTemporary ? *session_.temporary : *session_.shared->warehouse;
  }
  std::shared_ptr<const Table> withAnnouncedPartitions(const Address& address);
  std::optional<std::string> findTableIn(const std::string& folder, const std::string& except);
  Access& access(bool isTemporary) { return isTemporary ? temporary_ : permanent_; }
  const DeclaredFunction* findDeclared(bool isTemporary, const std::string& database, const std::string& name);

  Session& session_;
  const StatementContext& context_;
  RowOutput& output_;
  FolderSnapshot folders_{context_.files()};
  FolderWrites folderWrites_{folders_, context_};
  /// The name and location of each table, by the real paths of its folders with a `/` at the end. Filled on first use.
  std::optional<std::multimap<std::string, std::pair<std::string, std::string>>> tablesByFolder_;
  PlanContext plans_{context_};
  Binder binder_{plans_, *this};
  std::shared_ptr<const FunctionRegistry> functions_;
  Access permanent_;
  Access temporary_;
};

}  // namespace osmia::engine

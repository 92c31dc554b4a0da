#pragma once

#include <deque>

#include "api/statements/partition_clause.h"
#include "api/statements/statements.h"
#include "executor/executor.h"
#include "storage/table/folder_table_change.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {

/// The format that a statement's storage clauses describe.
FormatSpec formatOf(const ast::Storage& storage);

/// What a column gets for a value of any type, or for none: that converted, or its default.
ExprPtr valueForColumn(ExprPtr value, const TableColumn& column, const Address& table, StatementScope& scope);

/// Rows on their way into one table.
class TableWrite {
 public:
  struct Options {
    bool overwrite = false;
    FixedPartition partition;
    /// The table's columns that the rows are for. If it is empty: all that the partition does not fix.
    ast::Names columns;
    bool matchesFieldsByName = false;
    bool createsTable = false;
    /// LOAD DATA takes text of any length, as a table of those very files would.
    bool checksLengths = true;
    /// As in WriteOptions.
    std::function<void(Partitions&)> beforeAdding = nullptr;
  };

  /// An optimised plan for rows in the table's own columns.
  struct Prepared {
    Plan plan;
    Columns columns;
    Options options;
  };

  /// For a stored table, the address has the transaction to write in.
  TableWrite(Table table, Address address, StatementScope& scope);
  TableWrite(const TableWrite&) = delete;
  TableWrite& operator=(const TableWrite&) = delete;

  Prepared prepare(const BoundRelation& rows, Options options) const;
  /// These return how many rows they wrote.
  uint64_t write(const Prepared& prepared, PlanRunner& runner);
  uint64_t write(const BoundRelation& rows, const Options& options);
  void publishOnServer();

  /// With what has been written so far.
  Table& table() { return table_; }
  const Table& table() const { return table_; }
  const Address& address() const { return address_; }
  /// For a table with a location.
  FolderTableChange& folderChange() { return folderChange_.value(); }
  uint64_t rowCount() const { return rowCount_; }

 private:
  NamedValues valuesForColumns(const BoundRelation& rows, const Options& options) const;
  std::unique_ptr<TableWriter> openWriter(const Options& options);
  void dropPartitionsAllowedBy(const FixedPartition& fixed);

  Table table_;
  Address address_;
  StatementScope& scope_;
  std::optional<FolderTableChange> folderChange_;
  std::vector<std::unique_ptr<TableWriter>> writers_;
  uint64_t rowCount_ = 0;
};

/// The targets of one statement, which may name a table more than once. Nobody sees their rows before finish().
class TableWrites {
 public:
  explicit TableWrites(StatementScope& scope) : scope_(scope) {}

  /// Call these for every target before any query is bound.
  TableWrite& into(const ast::QualifiedName& name);
  TableWrite& into(const Address& address);
  TableWrite& intoNew(Table table, const Address& address);
  TableWrite& intoDirectory(Table table);

  /// Commits the statement.
  void finish();

 private:
  enum class Kind : uint8_t { Existing, New, Directory };
  struct Target {
    Target(Kind kind, Table table, const Address& address, StatementScope& scope)
        : kind(kind), write(std::move(table), address, scope) {}

    Kind kind;
    TableWrite write;
  };

  TableWrite& add(Kind kind, Table table, const Address& address);
  void announceNewPartitions();

  StatementScope& scope_;
  std::deque<Target> targets_;
};

}  // namespace osmia::engine

#pragma once

#include "api/statements/statements.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {

/// A value for each partition column that a PARTITION clause fixes.
using FixedPartition = std::vector<std::optional<Value>>;

/// Throws for a column that is no partition column, or a value that does not fit.
FixedPartition bindPartition(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope);
/// The values, if all are fixed.
std::optional<std::vector<Value>> wholePartition(const FixedPartition& partition);
/// The names of the table's partitions that a clause matches; it may compare with `<` and the like.
std::vector<std::string> matchPartitions(const ast::PartitionSpec& spec, const Table& table, StatementScope& scope);

/// The format that a statement's storage clauses describe.
FormatSpec formatOf(const ast::Storage& storage);

/// Rows on their way into one table. Nobody sees them before publish() and the statement's commit.
class TableWrite {
 public:
  struct Options {
    bool overwrite = false;
    FixedPartition partition;
    /// The table's columns that the rows are for. If it is empty: all that the partition does not fix.
    ast::Names columns;
    bool createsTable = false;
  };

  /// For a stored table, the address has the transaction to write in.
  TableWrite(Table table, Address address, StatementScope& scope)
      : table_(std::move(table)), address_(std::move(address)), scope_(scope) {}

  void write(const BoundRelation& rows, const Options& options);
  /// Moves files that were staged beside their folder into it, or commits on a server.
  void publish();

  const Table& table() const { return table_; }

 private:
  NamedValues valuesForColumns(const BoundRelation& rows, const Options& options) const;
  std::unique_ptr<TableWriter> openWriter(const Options& options, const FixedPartition& partition);

  Table table_;
  Address address_;
  StatementScope& scope_;
  std::vector<std::unique_ptr<TableWriter>> writers_;
};

/// Puts a changed table in the statement's transaction, compacted if it is stored.
void saveTable(Table table, const Address& address, StatementScope& scope);

}  // namespace osmia::engine

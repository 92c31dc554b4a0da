#pragma once

#include <span>

#include "storage/metastore/channel.h"
#include "storage/metastore/records.h"

namespace osmia::engine {
struct ValidWriteIds;
}

namespace osmia::engine::metastore {

/// The Metastore's methods. Only those are used that Hive 2.3, 3 and 4 all have, except where a comment says otherwise:
/// Hive 4 has no `get_table`, and Hive 2.3 few of the methods that take a request. Long lists go in batches.
///
/// No drop lets the Metastore delete files. Nor does a change let it count files, which may be about to change.
class Client {
 public:
  Client(std::shared_ptr<KeptConnection> kept, const StatementContext& context) : channel_(std::move(kept), context) {}

  const std::string& uri() const { return channel_.uri(); }
  const std::string& user() const { return channel_.options().user; }

  Texts databaseNames();
  std::optional<DatabaseRecord> findDatabase(const std::string& name);
  void createDatabase(const DatabaseRecord& database);
  void alterDatabase(const std::string& name, const DatabaseRecord& database);
  void dropDatabase(const std::string& name);

  /// Of tables and views.
  Texts relationNames(const std::string& database);
  Texts viewNames(const std::string& database);
  std::optional<TableRecord> findTable(const ObjectName& name);
  void forEachTable(const std::string& database, const std::function<void(const TableRecord&)>& take);
  void createTable(const TableRecord& table);
  /// If the record has another name, the Metastore moves the folder of a managed table.
  void alterTable(const ObjectName& name, const TableRecord& table, bool givesColumnsToPartitions = false);
  void dropTable(const ObjectName& name);
  /// The kind of a constraint that Hive applies to the rows that it writes, such as "NOT NULL". Else empty.
  std::string enforcedConstraintOf(const ObjectName& table);
  /// Needs Hive 3.
  std::shared_ptr<const ValidWriteIds> validWriteIdsOf(const ObjectName& table);

  /// At least of those with these values, where an empty one stands for any.
  Texts partitionNames(const ObjectName& table, const Texts& values);
  /// Those that no longer exist are left out.
  void forEachPartition(const ObjectName& table, const Texts& names, const std::function<void(PartitionRecord)>& take);
  /// Those that exist already stay as they are.
  void addPartitions(const ObjectName& table, const std::vector<PartitionRecord>& partitions);
  void alterPartitions(const ObjectName& table, const std::vector<PartitionRecord>& partitions);
  void dropPartitions(const ObjectName& table, const Texts& names);

  Texts functionNames(const std::string& database);
  std::optional<FunctionRecord> findFunction(const ObjectName& name);
  void createFunction(const FunctionRecord& function);
  void dropFunction(const ObjectName& name);

 private:
  /// Absent if the server throws the exception that says that there is no such object.
  Thrift askIfExists(const std::string& method, const Thrift& arguments, Thrift::FieldId noSuchObject);
  template <typename Item>
  std::vector<std::span<const Item>> batchesOf(const std::vector<Item>& items) const;

  Channel channel_;
};

}  // namespace osmia::engine::metastore

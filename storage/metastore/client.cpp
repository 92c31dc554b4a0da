// The numbers are those of each method's arguments, and of the fields of its request and its result.

#include "storage/metastore/client.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "storage/table/transaction_folders.h"

namespace osmia::engine::metastore {
namespace {

constexpr auto fields = Thrift::structOf;

/// Hive 3 hides insert-only transactional tables from a client that does not claim to know them.
Thrift clientCapabilities() {
  constexpr int32_t kInsertOnlyTables = 2;
  return fields({{1, Thrift::list(Thrift::Kind::Int32, {Thrift::integer(Thrift::Kind::Int32, kInsertOnlyTables)})}});
}

Thrift environmentOfChange(bool cascades) {
  Parameters properties{{"DO_NOT_UPDATE_STATS", "true"}};
  if (cascades) properties["CASCADE"] = "true";
  return fields({{1, properties}});
}

Thrift listOfTexts(std::span<const std::string> texts) { return Texts(texts.begin(), texts.end()); }

Thrift listOfPartitions(std::span<const PartitionRecord> partitions) {
  std::vector<Thrift> list;
  for (const PartitionRecord& partition : partitions) list.push_back(partition.toThrift());
  return Thrift::list(Thrift::Kind::Struct, std::move(list));
}

/// Parts a list of ids by the bits of a Java BitSet, which mark the aborted ones.
void partOpenFromAborted(const Thrift& ids, const std::string& bits, std::set<int64_t>& open,
                         std::set<int64_t>& aborted) {
  for (size_t i = 0; i < ids.elements().size(); ++i) {
    const bool isAborted = i / 8 < bits.size() && (static_cast<uint8_t>(bits[i / 8]) >> (i % 8) & 1) != 0;
    if (isAborted) {
      aborted.insert(ids.elements()[i].number());
    } else {
      open.insert(ids.elements()[i].number());
    }
  }
}

std::string joinIds(const std::set<int64_t>& ids) {
  Texts texts;
  for (const int64_t id : ids) texts.push_back(std::to_string(id));
  return joinText(texts, ",");
}

}  // namespace

Thrift Client::askIfExists(const std::string& method, const Thrift& arguments, Thrift::FieldId noSuchObject) {
  try {
    return channel_.ask(method, arguments);
  } catch (const Refusal& refusal) {
    if (refusal.exception() != noSuchObject) throw;
    return {};
  }
}

template <typename Item>
std::vector<std::span<const Item>> Client::batchesOf(const std::vector<Item>& items) const {
  std::vector<std::span<const Item>> batches;
  for (std::span<const Item> rest = items; !rest.empty(); rest = rest.subspan(batches.back().size()))
    batches.push_back(rest.first(std::min(rest.size(), channel_.options().batchSize)));
  return batches;
}

Texts Client::databaseNames() { return channel_.ask("get_all_databases", fields({})).texts(); }

std::optional<DatabaseRecord> Client::findDatabase(const std::string& name) {
  const Thrift found = askIfExists("get_database", fields({{1, name}}), 1);
  return found.isAbsent() ? std::nullopt : std::optional(DatabaseRecord(found));
}

void Client::createDatabase(const DatabaseRecord& database) {
  channel_.tell("create_database", fields({{1, database.toThrift()}}));
}

void Client::alterDatabase(const std::string& name, const DatabaseRecord& database) {
  channel_.tell("alter_database", fields({{1, name}, {2, database.toThrift()}}));
}

void Client::dropDatabase(const std::string& name) {
  const Thrift deletesFiles = Thrift::boolean(false);
  const Thrift cascades = Thrift::boolean(true);
  channel_.tell("drop_database", fields({{1, name}, {2, deletesFiles}, {3, cascades}}));
}

Texts Client::relationNames(const std::string& database) {
  return channel_.ask("get_all_tables", fields({{1, database}})).texts();
}

Texts Client::viewNames(const std::string& database) {
  const Thrift arguments = fields({{1, database}, {2, std::string("*")}, {3, std::string(TableRecord::kView)}});
  return channel_.ask("get_tables_by_type", arguments).texts();
}

std::optional<TableRecord> Client::findTable(const ObjectName& name) {
  const Thrift request = fields({{1, name.database}, {2, name.name}, {3, clientCapabilities()}});
  const Thrift found = askIfExists("get_table_req", fields({{1, request}}), 2);
  return found.isAbsent() ? std::nullopt : std::optional(TableRecord(found[1]));
}

void Client::forEachTable(const std::string& database, const std::function<void(const TableRecord&)>& take) {
  const Texts names = relationNames(database);
  for (const std::span<const std::string> batch : batchesOf(names)) {
    const Thrift request = fields({{1, database}, {2, listOfTexts(batch)}, {3, clientCapabilities()}});
    const Thrift result = channel_.ask("get_table_objects_by_name_req", fields({{1, request}}));
    for (const Thrift& table : result[1].elements()) take(TableRecord(table));
  }
}

void Client::createTable(const TableRecord& table) {
  channel_.tell("create_table_with_environment_context",
                fields({{1, table.toThrift()}, {2, environmentOfChange(false)}}));
}

void Client::alterTable(const ObjectName& name, const TableRecord& table, bool givesColumnsToPartitions) {
  channel_.tell("alter_table_with_environment_context", fields({{1, name.database},
                                                                {2, name.name},
                                                                {3, table.toThrift()},
                                                                {4, environmentOfChange(givesColumnsToPartitions)}}));
}

void Client::dropTable(const ObjectName& name) {
  const Thrift deletesFiles = Thrift::boolean(false);
  channel_.tell("drop_table", fields({{1, name.database}, {2, name.name}, {3, deletesFiles}}));
}

/// These constraints, and their methods, came with Hive 3. It never enforces keys.
std::string Client::enforcedConstraintOf(const ObjectName& table) {
  struct Constraint {
    const char* kind;
    const char* method;
    Thrift::FieldId isEnabled;
  };
  constexpr Constraint kConstraints[] = {{"NOT NULL", "get_not_null_constraints", 6},
                                         {"CHECK", "get_check_constraints", 7},
                                         {"DEFAULT", "get_default_constraints", 7}};
  const Thrift request = fields({{1, std::string("hive")}, {2, table.database}, {3, table.name}});
  try {
    for (const Constraint& constraint : kConstraints) {
      const Thrift result = channel_.ask(constraint.method, fields({{1, request}}));
      for (const Thrift& each : result[1].elements()) {
        if (each[constraint.isEnabled].isTrue()) return constraint.kind;
      }
    }
  } catch (const Refusal& refusal) {
    if (refusal.exception() != Refusal::kUnknownMethod) throw;
  }
  return "";
}

std::shared_ptr<const ValidWriteIds> Client::validWriteIdsOf(const ObjectName& table) {
  auto ids = std::make_shared<ValidWriteIds>();
  const Thrift transactions = channel_.ask("get_open_txns", fields({}));
  std::set<int64_t> open;
  std::set<int64_t> aborted;
  partOpenFromAborted(transactions[2], transactions[4].text(), open, aborted);
  ids->transactionHighWaterMark = transactions[1].number();
  ids->openOrAbortedTransactions = open;
  ids->openOrAbortedTransactions.insert(aborted.begin(), aborted.end());

  // Hive's text for the transactions that a reader sees.
  const std::string snapshot = fmt::format("{}:{}:{}:{}", ids->transactionHighWaterMark,
                                           open.empty() ? INT64_MAX : *open.begin(), joinIds(open), joinIds(aborted));
  const Thrift request = fields({{1, Texts{table.toString()}}, {2, snapshot}});
  const Thrift result = channel_.ask("get_valid_write_ids", fields({{1, request}}));
  if (result[1].elements().size() != 1)
    throw SqlError("the Metastore at `{}` gave no write ids for `{}`", uri(), table.toString());
  const Thrift& writes = result[1].elements().front();
  ids->highWaterMark = writes[2].number();
  partOpenFromAborted(writes[3], writes[5].text(), ids->open, ids->aborted);
  return ids;
}

Texts Client::partitionNames(const ObjectName& table, const Texts& values) {
  const Thrift noLimit = Thrift::integer(Thrift::Kind::Int16, -1);
  const auto askForAll = [&] {
    return channel_.ask("get_partition_names", fields({{1, table.database}, {2, table.name}, {3, noLimit}})).texts();
  };
  if (std::ranges::all_of(values, &std::string::empty)) return askForAll();
  try {
    const Thrift arguments = fields({{1, table.database}, {2, table.name}, {3, values}, {4, noLimit}});
    return channel_.ask("get_partition_names_ps", arguments).texts();
  } catch (const Refusal&) {
    return askForAll();
  }
}

void Client::forEachPartition(const ObjectName& table, const Texts& names,
                              const std::function<void(PartitionRecord)>& take) {
  for (const std::span<const std::string> batch : batchesOf(names)) {
    const Thrift arguments = fields({{1, table.database}, {2, table.name}, {3, listOfTexts(batch)}});
    const Thrift result = channel_.ask("get_partitions_by_names", arguments);
    for (const Thrift& partition : result.elements()) take(PartitionRecord(partition));
  }
}

void Client::addPartitions(const ObjectName& table, const std::vector<PartitionRecord>& partitions) {
  const Thrift mayExist = Thrift::boolean(true);
  const Thrift needsResult = Thrift::boolean(false);
  for (const std::span<const PartitionRecord> batch : batchesOf(partitions)) {
    const Thrift request =
        fields({{1, table.database}, {2, table.name}, {3, listOfPartitions(batch)}, {4, mayExist}, {5, needsResult}});
    channel_.tell("add_partitions_req", fields({{1, request}}));
  }
}

void Client::alterPartitions(const ObjectName& table, const std::vector<PartitionRecord>& partitions) {
  for (const std::span<const PartitionRecord> batch : batchesOf(partitions)) {
    channel_.tell(
        "alter_partitions_with_environment_context",
        fields({{1, table.database}, {2, table.name}, {3, listOfPartitions(batch)}, {4, environmentOfChange(false)}}));
  }
}

void Client::dropPartitions(const ObjectName& table, const Texts& names) {
  const Thrift deletesFiles = Thrift::boolean(false);
  const Thrift mayBeMissing = Thrift::boolean(true);
  const Thrift needsResult = Thrift::boolean(false);
  for (const std::span<const std::string> batch : batchesOf(names)) {
    const Thrift request = fields({{1, table.database},
                                   {2, table.name},
                                   {3, fields({{1, listOfTexts(batch)}})},
                                   {4, deletesFiles},
                                   {5, mayBeMissing},
                                   {8, needsResult}});
    channel_.tell("drop_partitions_req", fields({{1, request}}));
  }
}

Texts Client::functionNames(const std::string& database) {
  return channel_.ask("get_functions", fields({{1, database}, {2, std::string("*")}})).texts();
}

std::optional<FunctionRecord> Client::findFunction(const ObjectName& name) {
  const Thrift found = askIfExists("get_function", fields({{1, name.database}, {2, name.name}}), 2);
  return found.isAbsent() ? std::nullopt : std::optional(FunctionRecord(found));
}

void Client::createFunction(const FunctionRecord& function) {
  channel_.tell("create_function", fields({{1, function.toThrift()}}));
}

void Client::dropFunction(const ObjectName& name) {
  channel_.tell("drop_function", fields({{1, name.database}, {2, name.name}}));
}

}  // namespace osmia::engine::metastore

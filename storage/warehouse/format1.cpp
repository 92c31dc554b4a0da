#include "storage/warehouse/format1.h"

#include <algorithm>

#include "core/base/hash.h"
#include "storage/warehouse/paged_partitions.h"
#include "storage/warehouse/record_bytes.h"

namespace osmia::engine {
namespace {

Partition readOldPartition(RecordDecoder& in) {
  Partition partition;
  in(partition.values, partition.location);
  for (auto count = in.next<size_t>(); count > 0; --count) {
    Piece& piece = partition.pieces.emplace_back();
    in(piece.file, piece.firstRowGroup, piece.rowGroupCount, piece.rowCount);
    // It has no versions, so what its pieces are stands in for one.
    partition.version = combineHashes(partition.version, hashBytes(piece.file->name()) + piece.firstRowGroup);
  }
  return partition;
}

/// Says what format 1 left to be inferred.
void inferKind(Table& table) {
  const std::string& format = table.format.name;
  if (format == "jdbc") {
    table.kind = TableKind::Mysql;
  } else {
    table.kind = table.location.empty() ? TableKind::Stored : TableKind::Folder;
  }
  table.format.isSparkSource =
      table.findsPartitions || format == "jdbc" || format == "csv" || format == "json" || format == "text";
  table.isHiveTable = !table.format.isSparkSource;
}

using AllPartitions = std::map<std::string, std::optional<Partition>>;

/// A segment that is only partly in use must be listed as such from the start.
std::shared_ptr<const PagedPartitions> paginate(const Table& table, const AllPartitions& partitions) {
  PagedPartitions::FileChanges ignored;
  return PagedPartitions(table.partitionSchema(), {}, {}).updated(partitions, ignored);
}

Table readOldTable(RecordDecoder& in, uint64_t id) {
  Table table{.id = id};
  in(table.columns, table.partitionColumnCount, table.nextColumnId, table.comment, table.format.name,
     table.format.options, table.location, table.findsPartitions);
  inferKind(table);
  const auto isTimestamp = [](const Field& column) { return column.type.is(TypeKind::Timestamp); };
  const bool hasFoldersInUtc = table.is(TableKind::Folder) && std::ranges::any_of(table.partitionSchema(), isTimestamp);
  AllPartitions partitions;
  for (auto count = in.next<size_t>(); count > 0; --count) {
    const auto name = in.next<std::string>();
    Partition& partition = partitions[name].emplace(readOldPartition(in));
    if (hasFoldersInUtc && partition.location.empty()) partition.location = table.location + "/" + name;
  }
  table.partitions = PartitionMap(paginate(table, partitions));
  return table;
}

View readOldView(RecordDecoder& in) {
  View view;
  in(view.sql, view.database, view.columns, view.queryColumns, view.columnComments, view.comment);
  return view;
}

}  // namespace

Root decodeFormat1(std::string_view body, const std::string& segmentFolder) {
  SegmentFiles segments(segmentFolder);
  RecordDecoder in(body, 1, segments);
  const uint64_t contents = hashBytes(body);
  Root root;
  for (auto databaseCount = in.next<size_t>(); databaseCount > 0; --databaseCount) {
    const auto databaseName = in.next<std::string>();
    DatabaseContents& database = root.databases[databaseName];
    in(database.entry.comment);
    const auto nextRelation = [&]() -> RelationEntry& {
      const auto name = in.next<std::string>();
      return database.relations[name] = {.id = hashBytes(databaseName + '\0' + name) | 1, .version = contents};
    };
    for (auto count = in.next<size_t>(); count > 0; --count) {
      RelationEntry& relation = nextRelation();
      relation.table = std::make_shared<Lazy<Table>>(readOldTable(in, relation.id));
      relation.hasFolders = relation.table->get()->is(TableKind::Folder);
    }
    for (auto count = in.next<size_t>(); count > 0; --count) {
      RelationEntry& relation = nextRelation();
      relation.view = std::make_shared<Lazy<View>>(readOldView(in));
    }
    in(database.functions);
  }
  return root;
}

}  // namespace osmia::engine

#pragma once

#include "storage/catalog/catalog.h"

// Partitions as Hive names them: `dt=2024-01-01/hour=9`.

namespace osmia::engine {

/// NULL and the empty string are both `__HIVE_DEFAULT_PARTITION__`.
std::string partitionName(const Schema& columns, const std::vector<Value>& values);

/// The folder of a partition of a table that is read in place.
std::string partitionFolder(const Table& table, const std::string& name, const Partition& partition);

/// The partitions that have a folder under the table's location.
std::map<std::string, Partition> findPartitionFolders(const Table& table, const StatementContext& context);

/// The partition columns that the `key=value` folders under `location` imply, each with the narrowest of INT, BIGINT,
/// DATE and STRING that reads back as its folders are named.
Schema inferPartitionColumns(const std::string& location, const std::vector<FileInfo>& files);

/// Rows that follow one another and belong to one partition.
struct PartitionRun {
  std::string name;
  std::vector<Value> values;
  Batch rows;  ///< Without the partition columns.
};

/// Cuts rows that end with the partition columns wherever those change.
std::vector<PartitionRun> splitByPartition(const Batch& rows, const Schema& partitionColumns);

}  // namespace osmia::engine

#pragma once

#include "storage/catalog/table.h"

// Partitions as Hive names them: `dt=2024-01-01/hour=9`.

namespace osmia::engine {

/// NULL and the empty string are both `__HIVE_DEFAULT_PARTITION__`. In UTC it is the name that the catalog knows a
/// partition by; in the session's zone, the one that users see and that a new folder gets.
std::string partitionName(const Schema& columns, const std::vector<Value>& values, const TimeZone& zone = {});

/// One step of a partition's name, with its escapes undone.
struct PartitionStep {
  std::string key;
  std::optional<std::string> text;  ///< Nothing for NULL.
};
/// Nothing for a name that is no `key=value`.
std::optional<PartitionStep> parsePartitionStep(std::string_view name);

/// Nothing if the text is no value of the type.
std::optional<Value> parsePartitionValue(const PartitionStep& step, const Type& type, const TimeZone& zone);

/// Rows that follow one another and belong to one partition.
struct PartitionRun {
  std::string name;
  std::vector<Value> values;
  Batch rows;  ///< Without the partition columns.
};

/// Cuts rows that end with the partition columns wherever those change.
std::vector<PartitionRun> splitByPartition(const Batch& rows, const Schema& partitionColumns);

}  // namespace osmia::engine

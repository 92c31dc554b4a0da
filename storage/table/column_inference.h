#pragma once

#include "storage/catalog/table.h"
#include "storage/folder/folder_snapshot.h"

// The columns that a table with a location takes from what lies there.

namespace osmia::engine {

/// Fills in the columns, and any partition columns, of a table that declares none.
void inferColumns(Table& table, FolderSnapshot& folders, const StatementContext& context);

/// For a table that declares columns but no partitions: as in Spark, the keys of its `key=value` folders become its
/// partition columns, with their declared types or else inferred ones.
void inferPartitionColumns(Table& table, FolderSnapshot& folders, const StatementContext& context);

}  // namespace osmia::engine

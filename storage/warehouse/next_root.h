#pragma once

#include <set>

#include "storage/warehouse/root.h"

namespace osmia::engine {

/// For each table, by its id, the partitions that a statement's outcome depends on, whether or not they exist.
using ReadSet = std::multimap<uint64_t, PartitionFilter>;

/// A table that a commit has changed, for the compaction that follows it.
struct ChangedTable {
  ObjectName name;
  /// Those of its changed partitions that have several pieces, or deleted rows.
  std::vector<std::string> partitions;
  /// Whether any of its partitions may lie in a segment of which most rows have been dropped.
  bool hasWaste = false;
};

struct NextRoot {
  Root root;
  /// Whether it differs from the root that it was made from.
  bool hasChanges = false;
  /// The files that it refers to, and that one did not.
  std::set<std::string> adoptedFiles;
  std::vector<ChangedTable> changedTables;
};

/// Applies to the `latest` root the changes of a statement that saw the root `seen`. The outcome is as if the statement
/// had run after all that has been committed in between; where it would not be, this throws a WriteConflict. So:
///
/// - Rows that are appended, and partitions that are replaced without being read, never conflict with other rows.
/// - A statement conflicts with any change to the partitions that it has read of a table that it changes.
/// - A change of definition conflicts with any other change, though not the other way round if the rows still fit.
NextRoot applyChanges(const Root& seen, const Root& latest, const CatalogChanges& changes, const ReadSet& reads);

/// The tables and views whose turns a commit of these changes needs.
std::set<ObjectName> relationsChangedBy(const CatalogChanges& changes, const Root& seen);

}  // namespace osmia::engine

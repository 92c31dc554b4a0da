#pragma once

#include "storage/metastore/partition_source.h"
#include "storage/table/table_folders.h"

namespace osmia::engine::metastore {

/// A table as a statement has found or created it.
struct SeenTable {
  SeenTable(const TableRecord& record, Access& access);

  TableRecord record;
  std::shared_ptr<const Table> table;
  /// Null unless the Metastore has its partitions.
  std::shared_ptr<MetastorePartitions> partitions;
};

/// Takes what a statement has made of a table to the Metastore.
class TableChange {
 public:
  /// Takes what puts back a change that is wrong unless the files change too.
  using NoteUndo = std::function<void(std::function<void()>)>;

  TableChange(SeenTable& seen, const Table& after, FolderSnapshot& folders, Access& access)
      : seen_(seen), before_(*seen.table), after_(after), folders_(folders), access_(access) {}

  /// Does all that can be done while the files are still the old ones.
  void beforeFiles(const NoteUndo& noteUndo);
  /// Drops the partitions that an overwrite has emptied. Since its rows are committed by now, a failure only warns.
  void afterFiles();

 private:
  using Operation = PartitionMap::Operation;

  bool replacesRows() const;
  bool makesStatisticsStale() const;
  bool changesHowFilesAreRead() const;
  TableRecord latestRecord() const;
  void alterTable(TableRecord& record);
  void checkFoldersSayAll() const;
  std::vector<PartitionRecord> recordsOfNew(const Partition& partition, const PartitionRecord& model,
                                            const std::string& near);
  PartitionRecord modelOfNewPartitions(const TableRecord& table) const;
  void addPartitions(const TableRecord& table);
  Texts namesOfAltered() const;
  bool applyReplacement(const Partition& wanted, const TableRecord& table, PartitionRecord& record);
  void alterPartitions(const TableRecord& table, const NoteUndo& noteUndo);
  void dropPartitions();
  Texts erasedNames() const;
  TableFolders& tableFolders();

  SeenTable& seen_;
  const Table& before_;
  const Table& after_;
  FolderSnapshot& folders_;
  Access& access_;
  std::optional<TableFolders> tableFolders_;
};

}  // namespace osmia::engine::metastore

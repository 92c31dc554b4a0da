#pragma once

#include "storage/folder/folder_write.h"
#include "storage/table/file_choice.h"
#include "storage/table/table_folders.h"

namespace osmia::engine {

/// What a statement needs to change folders.
struct FolderAccess {
  FolderSnapshot& snapshot;
  FolderWrites& writes;
  const StatementContext& context;
  std::string warehouseFolder;
  /// The name of a table whose location is at or under a folder, other than at `except`.
  std::function<std::optional<std::string>(const std::string& folder, const std::string& except)> findTableIn;
};

/// One statement's changes to the files of a table with a location, which are made when its FolderWrites commit.
class FolderTableChange {
 public:
  /// Make it before the statement reads the table. The table outlives it, and gains the partitions that are written.
  FolderTableChange(Table& table, FolderAccess access);

  const Table& table() const { return table_; }
  FolderWrite& write() { return write_; }
  TableFolders& folders() { return folders_; }

  /// Returns the folder for a partition's new files. Throws if that holds rows of another partition too.
  std::string openPartition(const std::vector<Value>& values);
  /// Those that it has opened and not added. Its rows would be lost if another statement dropped or moved them.
  PartitionFilter joinedPartitions() const;
  /// Throws if the table would not read a file of this name.
  void checkReadsFile(const std::string& path) const;

  /// Removes the files that the statement finds in a partition. Those that arrive later stay.
  void removeRows(const std::vector<Value>& values);
  /// The same, and then its folders if they are empty. If other statements add rows there meanwhile, it runs again.
  void removePartition(const std::vector<Value>& values);
  /// The same for all that is under the table's location.
  void removeTable();

 private:
  Partition partitionOf(const std::vector<Value>& values) const;
  void noteUsualFolders();
  void checkIsOwnFolder(const std::string& folder, const std::vector<Value>& values);
  void checkHoldsNoOtherData(const FileInfo& subfolder) const;
  void removeRowsIn(const std::string& folder);
  void clearOutputFolder();

  Table& table_;
  FolderAccess access_;
  FolderWrite& write_;
  TableFolders folders_;
  FileChoice choice_;
  /// The partitions with locations of their own and, once they are needed, the usual folders of the others.
  std::multimap<std::string, std::string> partitionsByFolder_;
  bool knowsUsualFolders_ = false;
  std::set<std::string> joinedPartitions_;
  std::set<std::string> emptiedPartitions_;
};

}  // namespace osmia::engine

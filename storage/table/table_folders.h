#pragma once

#include "storage/catalog/table.h"
#include "storage/folder/folder_snapshot.h"
#include "storage/table/transaction_folders.h"

namespace osmia::engine {

/// Where the partitions and files of a table with a location lie. A partition is its values, not its folder's spelling:
/// `m=1` and `m=01`, or `New York` and `New%20York`, are folders of one partition.
class TableFolders {
 public:
  /// The table outlives it.
  TableFolders(const Table& table, FolderSnapshot& folders, const StatementContext& context);

  /// Those that a query with this filter sees. A table without partition columns has one, named "".
  Partitions partitions(const PartitionFilter& filter = {});
  /// Those that have a folder under the table's location, whether or not the table knows them.
  Partitions findPartitions(const PartitionFilter& filter = {});
  /// Tells whether a folder under the table's location may hold rows of partitions that pass, whether or not it exists.
  FolderSnapshot::Covers foldersPassing(const PartitionFilter& filter) const;

  /// The folders, or files, that hold a partition's rows.
  std::vector<FileInfo> foldersOf(const Partition& partition);
  std::vector<FileInfo> filesOf(const Partition& partition);
  /// For a transactional table, of which filesOf() gives only those with inserted rows.
  TransactionalFiles transactionalFilesOf(const Partition& partition);
  const ValidWriteIds& validWriteIds() const { return validWriteIds_; }
  /// Where its new files go: a folder that it has, or else the one that Spark would make.
  std::string folderForNewFiles(const Partition& partition);

  /// The location to record for a new partition. It is empty unless its folder's name depends on the time zone.
  std::string locationToRecord(const std::vector<Value>& values);

 private:
  /// A folder, and the values of the partition columns that its path fixes.
  struct Place {
    FileInfo entry;
    std::vector<Value> values;
  };
  struct Subfolders {
    /// By the name that the catalog would give that step.
    std::map<std::string, std::vector<Place>> byValue;
    /// Those with the right key, but no value of the column's type.
    std::vector<std::string> misnamed;
  };

  const std::vector<Place>& tops();
  std::vector<Value> valuesAbove(const FileInfo& top) const;
  const Subfolders& subfoldersOf(const Place& place);
  std::string stepName(size_t level, const Value& value) const;
  void collectPartitions(const Place& place, const PartitionFilter& filter, Partitions& found);
  std::vector<Place> placesMatching(const std::vector<Value>& values, size_t depth);

  const Table& table_;
  Schema columns_;
  FolderSnapshot& folders_;
  const StatementContext& context_;
  ValidWriteIds validWriteIds_;
  std::optional<std::vector<Place>> tops_;
  std::map<std::string, Subfolders> subfolders_;
};

/// The folder from which `key=value` folders count for a path that the table's location matches: its option `basePath`,
/// or else that folder itself.
std::string partitionBaseOf(const Table& table, const FileInfo& match);

/// Throws if a table's properties say that its folder is more than a folder of data files, which only Hive may write.
void checkIsPlainFolderTable(const Table& table);

}  // namespace osmia::engine

#pragma once

#include "core/runtime/contention.h"
#include "storage/warehouse/next_root.h"
#include "storage/warehouse/warehouse.h"

namespace osmia::engine {

/// One statement's use of a warehouse. It reads one version, does its work without a lock, and finds out at its commit
/// whether what it read of its targets still stands.
///
/// 1. It pins a version before it relies on that version's files, and keeps the pin to its end.
/// 2. A retired file is chosen for deletion under the commit's lock, if no pin lies within its life. From then on none
///    can, since new statements pin the latest version.
/// 3. Whoever commits a change to a table holds its turn. A statement that takes the turn before it reads can thus meet
///    no conflict, which is how one that has lost too often gets through.
class Transaction final : public Catalog {
 public:
  Transaction(Warehouse& warehouse, Waiter waiter);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  /// Deletes the files that it has not committed, and those that only it still needed.
  ~Transaction() override;

  Warehouse& warehouse() const { return warehouse_; }

  std::vector<std::string> databaseNames() override;
  std::vector<std::string> namesIn(const std::string& database, ObjectKind kind) override;
  const DatabaseEntry* findDatabase(const std::string& name) override;
  std::shared_ptr<const Table> findTable(const ObjectName& name) override;
  const View* findView(const ObjectName& name) override;
  const DeclaredFunction* findFunction(const ObjectName& name) override;
  std::shared_ptr<const Table> findLatestTable(const ObjectName& name) override;
  std::vector<TableFolder> tableFolders() override;
  void finishLookups() override;
  void prepare(const CatalogChanges& changes) override;
  /// Once it returns, the changes survive a power cut.
  void commit(const CatalogChanges& changes) override;

  /// Says that the statement's outcome depends on these partitions. It counts if the statement changes the table.
  void noteRead(const Table& table, PartitionFilter partitions) { reads_.emplace(table.id, std::move(partitions)); }

  /// Waits until nobody else can commit to these tables, for as long as it lives.
  void takeTurns(const std::set<ObjectName>& names);
  /// The same, but gives up at once.
  bool tryTakeTurns(const std::set<ObjectName>& names) { return !claims_.tryTakeTurns(names); }
  /// Those that it has needed so far.
  const std::set<ObjectName>& turns() const { return turns_; }

  /// The name for a file or folder among the segments, which is deleted again unless a commit refers to it. The caller
  /// creates and syncs it.
  WarehouseFile nameNewFile(std::string_view ending);

  /// Whether a commit has been made, or has failed too late to be sure that it was not.
  bool mayHaveCommitted() const { return mayHaveCommitted_; }
  const std::vector<ChangedTable>& changedTables() const { return changedTables_; }
  /// Whether the warehouse, as it is now, knows a file. It reads the whole tree.
  bool hasCommitted(const std::string& fileName) { return filesKnownTo(*pinLatest()).contains(fileName); }

 private:
  const Root& snapshot();
  std::shared_ptr<const Root> pinLatest();
  std::shared_ptr<const Table> pinnedTable(const Root& root, const ObjectName& name);
  std::unique_ptr<FileLock> lockForCommit();
  bool isUnpinned(const RetiredFile& retired) const;
  void forgetDeletedFiles(NextRoot& next);
  void deleteUncommittedFiles();
  void deleteRetiredFiles();

  Warehouse& warehouse_;
  Waiter waiter_;
  Claims claims_;
  /// What it reads, from its first look-up on.
  std::shared_ptr<const Root> snapshot_;
  /// The snapshot, with its own commits.
  std::shared_ptr<const Root> seen_;
  /// The versions of which any table is pinned, and the roots of all that have been.
  std::set<uint64_t> pinnedVersions_;
  std::vector<std::shared_ptr<const Root>> pinnedRoots_;
  bool hasFinishedLookups_ = false;
  ReadSet reads_;
  std::set<ObjectName> turns_;

  std::string workId_;
  size_t fileCount_ = 0;
  /// Those that no commit has referred to yet.
  std::set<std::string> newFiles_;
  bool mayHaveCommitted_ = false;
  /// Whether a commit has failed too late to know which of its files are needed.
  bool isInDoubt_ = false;
  std::vector<ChangedTable> changedTables_;
};

}  // namespace osmia::engine

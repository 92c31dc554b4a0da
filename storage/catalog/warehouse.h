#pragma once

#include "storage/catalog/catalog.h"

namespace osmia::engine {

inline constexpr std::string_view kSegmentEnding = ".segment";
inline constexpr std::string_view kLoadedFilesEnding = ".loaded";

/// A catalog, all of whose segments stay readable while this is held, whatever writers do.
using Snapshot = std::shared_ptr<const Catalog>;

/// Where catalogs and segments are kept. Thread-safe. Change one through a Transaction.
class Warehouse {
 public:
  /// In a folder, which is created if need be and which other processes may share.
  static std::unique_ptr<Warehouse> durable(FileSystem& files, BlockCache& cache, const std::string& folder);
  /// Gone when it is destroyed. It touches the disk only once rows are written.
  static std::unique_ptr<Warehouse> transient(FileSystem& files, BlockCache& cache);

  Warehouse(FileSystem& files, BlockCache& cache) : files_(files), cache_(cache) {}
  virtual ~Warehouse() = default;

  FileSystem& files() const { return files_; }
  BlockCache& cache() const { return cache_; }

  /// Never waits for a writer's statement.
  virtual Snapshot snapshot() = 0;

  /// Whether it outlives the process.
  virtual bool isDurable() const = 0;
  /// Keeps something alive for as long as the warehouse. For the holder of a Transaction.
  void holdUntilClosed(std::shared_ptr<void> held) { held_.push_back(std::move(held)); }

 protected:
  friend class Transaction;

  /// Null while another writer holds it.
  virtual std::unique_ptr<FileLock> tryLockForWriting() = 0;

  // For the holder of that lock.
  virtual std::shared_ptr<const Catalog> latest() = 0;
  virtual std::string segmentFolder() = 0;
  virtual void publish(std::shared_ptr<const Catalog> catalog, bool hasNewSegments) = 0;
  /// Removes the segments that neither the latest catalog nor a reader needs, or leaves that for a later call.
  virtual void collectGarbage() = 0;

 private:
  FileSystem& files_;
  BlockCache& cache_;
  std::vector<std::shared_ptr<void>> held_;
};

/// One statement's changes to a warehouse, which take effect all at once or not at all. Writers queue.
class Transaction {
 public:
  /// Waits for its turn, unless the statement is cancelled.
  Transaction(Warehouse& warehouse, const StatementContext& context);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  Warehouse& warehouse() const { return warehouse_; }
  /// As it was when the transaction began.
  const Snapshot& snapshot() const { return before_; }
  /// The copy to change.
  Catalog& catalog() {
    hasChanges_ = true;
    return catalog_;
  }

  std::unique_ptr<File> createSegment();
  /// For a segment that is complete.
  std::shared_ptr<const SegmentFile> keepSegment(File& segment, uint64_t rowCount);

  /// A new folder for files that LOAD DATA keeps, by its name. The caller syncs them, and the folder.
  std::string createFolderForLoad();
  std::string pathOf(const LoadedFiles& load) const { return warehouse_.segmentFolder() + "/" + load.folder; }

  /// Whether the warehouse, as it is now, holds the files of a load.
  bool hasCommitted(const std::string& loadFolder) const;

  /// Once it returns, the changes survive a power cut.
  void commit();

 private:
  Warehouse& warehouse_;
  std::unique_ptr<FileLock> lock_;
  Snapshot before_;
  Catalog catalog_;
  /// What it has created in the folder of segments.
  std::vector<std::string> newNames_;
  bool hasChanges_ = false;
  bool mayBePublished_ = false;
};

}  // namespace osmia::engine

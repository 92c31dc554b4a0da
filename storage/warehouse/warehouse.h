#pragma once

#include "storage/warehouse/claims.h"
#include "storage/warehouse/root.h"

namespace osmia::engine {

/// Where the versions of a warehouse and its segments are kept. Thread-safe. Use one through a Transaction.
class Warehouse {
 public:
  /// The name for a new file of the caller's, with this ending.
  using NameFile = std::function<WarehouseFile(std::string_view ending)>;

  /// In a folder, which is created if need be and which other processes may share.
  static std::unique_ptr<Warehouse> durable(FileSystem& files, BlockCache& cache, const std::string& folder);
  /// Gone when it is destroyed. It touches the disk only once rows are written.
  static std::unique_ptr<Warehouse> transient(FileSystem& files, BlockCache& cache, Root first = {});
  /// Where all transient warehouses of this user lie.
  static std::string transientHome();

  Warehouse(FileSystem& files, BlockCache& cache) : files_(files), cache_(cache) {}
  virtual ~Warehouse() = default;

  FileSystem& files() const { return files_; }
  BlockCache& cache() const { return cache_; }

  /// Whether it outlives the process.
  virtual bool isDurable() const = 0;
  /// Keeps something alive for as long as the warehouse.
  void holdUntilClosed(std::shared_ptr<void> held);

  virtual std::string segmentFolder() = 0;
  /// Of any of its files, by its name.
  virtual std::string pathOf(const std::string& name) { return segmentFolder() + "/" + name; }

 protected:
  friend class Transaction;

  virtual Claims newClaims() = 0;
  virtual std::shared_ptr<const Root> latest() = 0;

  /// Called before the first file of some work is created, and after the last is committed or deleted. The files of
  /// work that never ends are deleted by sweep().
  virtual void beginWork(const std::string& /*workId*/) {}
  virtual void endWork(const std::string& /*workId*/, bool /*hasDeletedFiles*/) {}
  /// Deletes what statements that were killed have left, if any were. `latest` gives a root that stays readable.
  virtual void sweep(const Claims& /*claims*/, const std::string& /*ownWorkId*/,
                     const std::function<std::shared_ptr<const Root>()>& /*latest*/) {}

  /// Null while another commit holds it.
  virtual std::unique_ptr<FileLock> tryLockForCommit() = 0;
  /// For the holder of that lock. Returns the root as others will see it.
  virtual std::shared_ptr<const Root> publish(Root root, const NameFile& nameFile, bool hasNewSegments) = 0;
  /// For files that the latest root has retired, and that may be gone already.
  virtual void deleteRetired(const std::vector<std::string>& names) = 0;
  /// Makes their deletion survive a power cut.
  virtual void syncDeletions(const std::vector<std::string>& /*names*/) {}

 private:
  FileSystem& files_;
  BlockCache& cache_;
  /// Guards held_.
  std::mutex heldMutex_;
  std::vector<std::shared_ptr<void>> held_;
};

/// The names of all files that a root needs or has retired. It reads the whole tree.
std::set<std::string> filesKnownTo(const Root& root);

}  // namespace osmia::engine

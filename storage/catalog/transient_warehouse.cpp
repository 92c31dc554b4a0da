// A catalog in memory, with its segments in a folder of its own under the temporary folder. The folder is locked
// while it is in use, so one that is not locked was left by a killed process, and is removed.

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "core/io/file_operations.h"
#include "storage/catalog/warehouse.h"

namespace osmia::engine {
namespace {

class TransientWarehouse final : public Warehouse {
 public:
  using Warehouse::Warehouse;

  ~TransientWarehouse() override {
    std::error_code ignored;
    if (folderLock_) std::filesystem::remove_all(folder_, ignored);
  }

  Snapshot snapshot() override {
    const std::lock_guard lock(mutex_);
    return catalog_;
  }

 private:
  class WriteLock final : public FileLock {
   public:
    explicit WriteLock(std::atomic<bool>& isTaken) : isTaken_(isTaken) {}
    ~WriteLock() override { isTaken_ = false; }

   private:
    std::atomic<bool>& isTaken_;
  };

  std::unique_ptr<FileLock> tryLockForWriting() override {
    return hasWriter_.exchange(true) ? nullptr : std::make_unique<WriteLock>(hasWriter_);
  }
  std::shared_ptr<const Catalog> latest() override { return snapshot(); }
  bool isDurable() const override { return false; }

  std::string segmentFolder() override {
    if (folderLock_) return folder_;
    const char* temporary = std::getenv("TMPDIR");
    const std::string parent =
        fmt::format("{}/osmia-{}", temporary != nullptr && *temporary != 0 ? temporary : "/tmp", getuid());
    files().createDirectories(parent);
    std::error_code error;
    std::filesystem::permissions(parent, std::filesystem::perms::owner_all, error);
    if (error || std::filesystem::is_symlink(parent))
      throw SqlError("the temporary folder `{}` belongs to someone else", parent);

    // Making and reclaiming folders exclude each other, or a new folder could be taken before it is locked.
    std::unique_ptr<FileLock> parentLock;
    while (!(parentLock = files().tryLock(parent, LockMode::Exclusive))) usleep(1000);
    for (const FileInfo& other : files().list(parent)) reclaimIfAbandoned(other.path);
    folder_ = parent + "/" + randomFileName();
    files().createDirectories(folder_);
    folderLock_ = files().tryLock(folder_, LockMode::Exclusive);
    return folder_;
  }

  void reclaimIfAbandoned(const std::string& folder) {
    try {
      if (files().tryLock(folder, LockMode::Exclusive)) files().remove(folder);
    } catch (const SqlError&) {
      // Its owner has just removed it.
    }
  }

  void publish(std::shared_ptr<const Catalog> catalog, bool /*hasNewSegments*/) override {
    const std::lock_guard lock(mutex_);
    superseded_.push_back(std::exchange(catalog_, std::move(catalog)));
  }

  void collectGarbage() override {
    std::set<std::string> unread;
    std::erase_if(superseded_, [&](const Snapshot& old) {
      const bool isUnused = old.use_count() == 1;
      if (isUnused) unread.merge(old->neededNames());
      return isUnused;
    });
    const auto spare = [&](const Catalog& read) {
      for (const std::string& name : read.neededNames()) unread.erase(name);
    };
    spare(*latest());
    for (const Snapshot& old : superseded_) spare(*old);
    for (const std::string& name : unread) files().remove(folder_ + "/" + name);
  }

  std::mutex mutex_;
  Snapshot catalog_ = std::make_shared<const Catalog>();
  std::vector<Snapshot> superseded_;
  std::atomic<bool> hasWriter_ = false;
  std::string folder_;
  std::unique_ptr<FileLock> folderLock_;
};

}  // namespace

std::unique_ptr<Warehouse> Warehouse::transient(FileSystem& files, BlockCache& cache) {
  return std::make_unique<TransientWarehouse>(files, cache);
}

}  // namespace osmia::engine

// A catalog in memory, with its segments in a folder of its own under the temporary folder. The folder is locked
// while it is in use, so one that is not locked was left by a killed process, and is removed.

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "core/io/file_operations.h"
#include "storage/warehouse/warehouse.h"

namespace osmia::engine {
namespace {

class TransientWarehouse final : public Warehouse {
 public:
  TransientWarehouse(FileSystem& files, BlockCache& cache, Root first)
      : Warehouse(files, cache), root_(std::make_shared<const Root>(std::move(first))) {}

  ~TransientWarehouse() override {
    std::error_code ignored;
    if (folderLock_) std::filesystem::remove_all(folder_, ignored);
  }

 private:
  class CommitLock final : public FileLock {
   public:
    explicit CommitLock(std::atomic<bool>& isTaken) : isTaken_(isTaken) {}
    ~CommitLock() override { isTaken_ = false; }

   private:
    std::atomic<bool>& isTaken_;
  };

  std::unique_ptr<FileLock> tryLockForCommit() override {
    return isCommitting_.exchange(true) ? nullptr : std::make_unique<CommitLock>(isCommitting_);
  }
  Claims newClaims() override { return Claims(newLocks_()); }
  bool isDurable() const override { return false; }

  std::string segmentFolder() override {
    const std::lock_guard lock(folderMutex_);
    if (folderLock_) return folder_;
    const std::string parent = transientHome();
    files().createDirectories(parent);
    std::error_code error;
    std::filesystem::permissions(parent, std::filesystem::perms::owner_all, error);
    if (error || std::filesystem::is_symlink(parent))
      throw SqlError(ErrorClass::InsufficientPermissions, "the temporary folder `{}` belongs to someone else", parent);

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

  std::shared_ptr<const Root> latest() override {
    const std::lock_guard lock(rootMutex_);
    return root_;
  }

  std::shared_ptr<const Root> publish(Root root, const NameFile& /*nameFile*/, bool /*hasNewSegments*/) override {
    const std::lock_guard lock(rootMutex_);
    return root_ = std::make_shared<const Root>(std::move(root));
  }

  void deleteRetired(const std::vector<std::string>& names) override {
    for (const std::string& name : names) files().remove(pathOf(name));
  }

  /// Guards root_.
  std::mutex rootMutex_;
  std::shared_ptr<const Root> root_;
  std::atomic<bool> isCommitting_ = false;
  std::function<std::unique_ptr<RangeLocks>()> newLocks_ = RangeLocks::inMemory();
  /// Guards the creation of the folder.
  std::mutex folderMutex_;
  std::string folder_;
  std::unique_ptr<FileLock> folderLock_;
};

}  // namespace

std::string Warehouse::transientHome() {
  const char* temporary = std::getenv("TMPDIR");
  return fmt::format("{}/osmia-{}", temporary != nullptr && *temporary != 0 ? temporary : "/tmp", getuid());
}

std::unique_ptr<Warehouse> Warehouse::transient(FileSystem& files, BlockCache& cache, Root first) {
  return std::make_unique<TransientWarehouse>(files, cache, std::move(first));
}

}  // namespace osmia::engine

// A warehouse folder holds the root in `manifest`, the rest of the tree in `catalog/`, and the rows in `segments/`.
//
// 1. A commit syncs its new files and their folders, syncs `manifest.new`, renames it to `manifest`, and syncs the
//    warehouse folder. So a crash leaves the old version or the new one, with all of its files.
// 2. Commits exclude each other by a lock on the warehouse folder. Nothing else holds it, so it is held briefly.
// 3. A file that a root has retired is deleted only once that root is synced.
// 4. The names of a statement's files start with the id of its work, and `ID.work` is synced before any of them exists.
//    If that is there and nobody claims the work, its statement was killed, and may have left files that no root knows.
// 5. The first manifest is written before `segments/` is made. A missing manifest is thus damage, and is never taken
//    for an empty warehouse whose segments are all garbage.

#include <algorithm>
#include <thread>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/warehouse/manifest.h"
#include "storage/warehouse/warehouse.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kWorkEnding = ".work";

bool isPartOfTree(std::string_view name) {
  return name.ends_with(".table") || name.ends_with(".view") || name.ends_with(".partitions");
}

bool isWarehouseFile(std::string_view name) {
  return isPartOfTree(name) || name.ends_with(".segment") || name.ends_with(".deleted") || name.ends_with(".loaded");
}

/// The files of the tree get the permissions that the owner has given the root. But a root that everybody may read has
/// not been given any thought, and a password must not follow it.
Permissions permissionsOfSecret(Permissions ofRoot) {
  constexpr Permissions kReadByOthers = 0004;
  constexpr Permissions kOfOwner = 0700;
  return (ofRoot & kReadByOthers) != 0 ? ofRoot & kOfOwner : ofRoot;
}

Permissions samePermissions(Permissions ofRoot) { return ofRoot; }

class DurableWarehouse final : public Warehouse {
 public:
  DurableWarehouse(FileSystem& files, BlockCache& cache, const std::string& folder)
      : Warehouse(files, cache),
        folder_(folder),
        manifest_(pathUnder(folder, "manifest")),
        place_{files, pathUnder(folder, "catalog"), pathUnder(folder, "segments")} {
    while (!files.info(place_.segmentFolder)) {
      createLastingFolders(files, folder_);
      if (const auto lock = tryLockForCommit()) {
        initialize();
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  }

  bool isDurable() const override { return true; }
  std::string segmentFolder() override { return place_.segmentFolder; }
  std::string pathOf(const std::string& name) override {
    return pathUnder(isPartOfTree(name) ? place_.catalogFolder : place_.segmentFolder, name);
  }

 private:
  void initialize() {
    // `segments/` comes last, since whoever finds it takes all that comes before for granted.
    files().syncDirectory(parentOf(folder_));
    if (files().info(manifest_)) {
      files().syncDirectory(folder_);
    } else {
      publish({.version = 1}, nullptr, false);
    }
    createLastingFolders(files(), place_.segmentFolder);
  }

  Claims newClaims() override { return Claims(RangeLocks::onFolder(place_.segmentFolder)); }
  std::unique_ptr<FileLock> tryLockForCommit() override { return files().tryLock(folder_, LockMode::Exclusive); }

  std::shared_ptr<const Root> latest() override {
    const std::unique_ptr<File> file = files().open(manifest_);
    const Buffer header = file->read(0, kManifestHeaderSize);
    const std::lock_guard lock(mutex_);
    if (header.view() != knownHeader_) {
      known_ = std::make_shared<const Root>(decodeRoot(file->readAll().view(), manifest_, place_, known_.get()));
      knownHeader_ = header.view();
    }
    return known_;
  }

  std::shared_ptr<const Root> publish(Root root, const NameFile& nameFile, bool hasNewSegments) override {
    // Format 1 did not say which files killed statements had left, so its upgrade counts as such a statement.
    if (root.version == 1 && nameFile) beginWork(randomFileName());
    bool hasNewManifests = false;
    const auto writeManifest = [&](std::string_view ending, std::string_view bytes, bool holdsSecret) {
      const WarehouseFile name = nameFile(ending);
      if (!hasNewManifests) createCatalogFolder();
      hasNewManifests = true;
      writeFile(pathOf(name.name), bytes, holdsSecret);
      return name;
    };
    const std::string bytes = writeTree(root, place_, writeManifest);
    if (hasNewManifests) files().syncDirectory(place_.catalogFolder);
    if (hasNewSegments) files().syncDirectory(place_.segmentFolder);
    writeFile(manifest_ + ".new", bytes, false);
    files().rename(manifest_ + ".new", manifest_);
    files().syncDirectory(folder_);

    const std::lock_guard lock(mutex_);
    knownHeader_ = bytes.substr(0, kManifestHeaderSize);
    syncedHeader_ = knownHeader_;
    return known_ = std::make_shared<const Root>(std::move(root));
  }

  /// Until a table's manifest is in it, whoever created it may have been killed before it was synced.
  void createCatalogFolder() {
    if (hasCatalogFolder_) return;
    if (!files().info(place_.catalogFolder)) {
      files().createDirectories(place_.catalogFolder);
      copyPermissions(place_.segmentFolder, place_.catalogFolder);
    }
    files().syncDirectory(folder_);
    hasCatalogFolder_ = true;
  }

  void writeFile(const std::string& path, std::string_view bytes, bool holdsSecret) {
    const std::unique_ptr<File> file =
        files().createLike(path, manifest_, holdsSecret ? permissionsOfSecret : samePermissions);
    file->append(bytes);
    file->sync();
  }

  /// Another process may have been killed between its rename and its sync.
  void syncRoot() {
    std::unique_lock lock(mutex_);
    const std::string header = knownHeader_;
    if (header == syncedHeader_) return;
    lock.unlock();
    files().syncDirectory(folder_);
    lock.lock();
    syncedHeader_ = header;
  }

  void syncBothFolders() {
    files().syncDirectory(place_.segmentFolder);
    if (files().info(place_.catalogFolder)) files().syncDirectory(place_.catalogFolder);
  }

  void deleteRetired(const std::vector<std::string>& names) override {
    for (const std::string& name : names) {
      if (!files().info(pathOf(name))) continue;
      syncRoot();
      files().remove(pathOf(name));
    }
  }

  void syncDeletions(const std::vector<std::string>& names) override {
    if (!std::ranges::all_of(names, isPartOfTree)) files().syncDirectory(place_.segmentFolder);
    if (std::ranges::any_of(names, isPartOfTree)) files().syncDirectory(place_.catalogFolder);
  }

  std::string markerOf(const std::string& workId) const {
    return pathUnder(folder_, workId + std::string(kWorkEnding));
  }

  void beginWork(const std::string& workId) override {
    files().create(markerOf(workId));
    files().syncDirectory(folder_);
  }

  void endWork(const std::string& workId, bool hasDeletedFiles) override {
    if (hasDeletedFiles) syncBothFolders();
    files().remove(markerOf(workId));
  }

  /// The order matters. A file that is listed first, and whose work is then found to be over, has had its commit by
  /// then or never will. So the root that is read last knows it, unless nobody needs it.
  void sweep(const Claims& claims, const std::string& ownWorkId,
             const std::function<std::shared_ptr<const Root>()>& latestRoot) override {
    const auto isOver = [&](std::string_view name) {
      const std::string_view workId = name.substr(0, name.find_first_of("-."));
      return workId != ownWorkId && !claims.isAtWork(workId);
    };
    std::vector<FileInfo> markers = files().list(folder_);
    // A statement that ends removes its marker before it gives up its claim.
    std::erase_if(markers, [&](const FileInfo& entry) {
      return !entry.path.ends_with(kWorkEnding) || !isOver(lastNameOf(entry.path)) || !files().info(entry.path);
    });
    if (markers.empty()) return;

    std::vector<std::string> unclaimed;
    for (const std::string& folder : {place_.segmentFolder, place_.catalogFolder}) {
      for (const FileInfo& entry : files().list(folder)) {
        const std::string_view name = lastNameOf(entry.path);
        if (isWarehouseFile(name) && isOver(name)) unclaimed.emplace_back(name);
      }
    }
    const std::set<std::string> known = filesKnownTo(*latestRoot());
    std::erase_if(unclaimed, [&](const std::string& name) { return known.contains(name); });
    deleteRetired(unclaimed);
    syncBothFolders();
    for (const FileInfo& marker : markers) files().remove(marker.path);
  }

  std::string folder_;
  std::string manifest_;
  ManifestPlace place_;
  /// For the holder of the commit's lock.
  std::atomic<bool> hasCatalogFolder_ = false;

  /// Guards the rest: the root that was last read or written, and the last that is known to be synced.
  std::mutex mutex_;
  std::string knownHeader_;
  std::shared_ptr<const Root> known_;
  std::string syncedHeader_;
};

}  // namespace

std::unique_ptr<Warehouse> Warehouse::durable(FileSystem& files, BlockCache& cache, const std::string& folder) {
  return std::make_unique<DurableWarehouse>(files, cache, absolutePathOf(folder));
}

}  // namespace osmia::engine

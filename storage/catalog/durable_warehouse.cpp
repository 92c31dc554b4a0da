// A warehouse folder holds `manifest` and `segments/`.
//
// 1. A commit syncs the new segments and their folder, syncs `manifest.new`, renames it to `manifest`, and syncs the
//    warehouse folder. So a crash leaves the old catalog or the new one, with all of its segments.
// 2. A writer holds an exclusive lock on the warehouse folder for its whole statement.
// 3. A reader takes a shared lock on `segments/` before it reads the manifest, and holds it for its whole statement.
// 4. Only a writer removes segments, only those that the synced manifest lacks, and only after it has had the lock on
//    `segments/` to itself for a moment, which proves that no reader of an older manifest is left.
// 5. The first manifest is written before `segments/` is made. A missing manifest is thus damage, and is never taken
//    for an empty warehouse whose segments are all garbage.

#include <algorithm>
#include <thread>
#include <utility>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/catalog/manifest.h"
#include "storage/catalog/warehouse.h"
#include "storage/mysql/mysql_table.h"

namespace osmia::engine {
namespace {

bool holdsPassword(const Catalog& catalog) {
  return std::ranges::any_of(catalog.databases, [](const auto& database) {
    return std::ranges::any_of(database.second.tables, [](const auto& table) {
      return table.second->isRemote() && spellsOutPassword(*table.second);
    });
  });
}

/// A manifest keeps the permissions that its owner has given it. But one that everybody may read has not been given
/// any thought, and becomes private once it holds a password.
Permissions permissionsFor(const Catalog& catalog, Permissions before) {
  constexpr Permissions kReadByOthers = 0004;
  constexpr Permissions kOfOwner = 0700;
  return (before & kReadByOthers) != 0 && holdsPassword(catalog) ? before & kOfOwner : before;
}

class DurableWarehouse final : public Warehouse {
 public:
  DurableWarehouse(FileSystem& files, BlockCache& cache, const std::string& folder)
      : Warehouse(files, cache), folder_(folder), manifest_(folder + "/manifest"), segments_(folder + "/segments") {
    while (!files.info(segments_)) {
      createLastingFolders(files, folder_);
      const auto lock = tryLockForWriting();
      lock ? initialize() : std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  Snapshot snapshot() override {
    struct Held {
      std::unique_ptr<FileLock> lock;
      std::shared_ptr<const Catalog> catalog;
    };
    auto held = std::make_shared<Held>();
    while (!(held->lock = files().tryLock(segments_, LockMode::Shared))) std::this_thread::yield();
    held->catalog = latest();
    return {held, held->catalog.get()};
  }

 private:
  void initialize() {
    // `segments/` comes last, since whoever finds it takes all that comes before for granted.
    files().syncDirectory(folder_ + "/..");
    files().info(manifest_) ? files().syncDirectory(folder_) : publish(std::make_shared<const Catalog>(), false);
    createLastingFolders(files(), segments_);
  }

  std::unique_ptr<FileLock> tryLockForWriting() override { return files().tryLock(folder_, LockMode::Exclusive); }
  std::string segmentFolder() override { return segments_; }
  bool isDurable() const override { return true; }

  std::shared_ptr<const Catalog> latest() override {
    const std::unique_ptr<File> file = files().open(manifest_);
    const Buffer header = file->read(0, kManifestHeaderSize);
    const std::lock_guard lock(mutex_);
    if (header.view() != knownHeader_) {
      known_ = std::make_shared<const Catalog>(decodeManifest(file->readAll().view(), manifest_, segments_));
      knownHeader_ = header.view();
      mayHaveGarbage_ = true;
    }
    return known_;
  }

  void publish(std::shared_ptr<const Catalog> catalog, bool hasNewSegments) override {
    const std::string bytes = encodeManifest(*catalog);
    if (hasNewSegments) files().syncDirectory(segments_);
    const std::string staged = manifest_ + ".new";
    const std::unique_ptr<File> file =
        files().createLike(staged, manifest_, [&](Permissions before) { return permissionsFor(*catalog, before); });
    file->append(bytes);
    file->sync();
    files().rename(staged, manifest_);
    files().syncDirectory(folder_);

    const std::lock_guard lock(mutex_);
    if (known_ && !mayHaveGarbage_) {
      mayHaveGarbage_ = !std::ranges::includes(catalog->neededNames(), known_->neededNames());
    }
    known_ = std::move(catalog);
    knownHeader_ = bytes.substr(0, kManifestHeaderSize);
  }

  void collectGarbage() override {
    if (!mayHaveGarbage_ || !files().tryLock(segments_, LockMode::Exclusive)) return;
    const std::set<std::string> needed = latest()->neededNames();
    bool isManifestSynced = false;
    for (const FileInfo& file : files().list(segments_)) {
      const bool isOwn = file.path.ends_with(kSegmentEnding) || file.path.ends_with(kLoadedFilesEnding);
      if (!isOwn || needed.contains(std::string(lastNameOf(file.path)))) continue;
      if (!std::exchange(isManifestSynced, true)) files().syncDirectory(folder_);  // Its writer may have died first.
      files().remove(file.path);
    }
    mayHaveGarbage_ = false;
  }

  std::string folder_;
  std::string manifest_;
  std::string segments_;
  std::mutex mutex_;
  std::string knownHeader_;
  std::shared_ptr<const Catalog> known_;
  std::atomic<bool> mayHaveGarbage_ = true;
};

}  // namespace

std::unique_ptr<Warehouse> Warehouse::durable(FileSystem& files, BlockCache& cache, const std::string& folder) {
  return std::make_unique<DurableWarehouse>(files, cache, absolutePathOf(folder));
}

}  // namespace osmia::engine

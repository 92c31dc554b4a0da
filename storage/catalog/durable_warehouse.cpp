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
#include <filesystem>
#include <thread>
#include <utility>

#include "storage/catalog/lasting_folders.h"
#include "storage/catalog/manifest.h"
#include "storage/catalog/warehouse.h"

namespace osmia::engine {
namespace {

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
  void syncSegment(File& segment) override { segment.sync(); }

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
    const std::unique_ptr<File> file = files().create(staged);
    file->append(bytes);
    file->sync();
    files().rename(staged, manifest_);
    files().syncDirectory(folder_);

    const std::lock_guard lock(mutex_);
    if (known_ && !mayHaveGarbage_) {
      const auto kept = catalog->segments();
      mayHaveGarbage_ =
          std::ranges::any_of(known_->segments(), [&](const auto& old) { return !kept.contains(old.first); });
    }
    known_ = std::move(catalog);
    knownHeader_ = bytes.substr(0, kManifestHeaderSize);
  }

  void collectGarbage() override {
    if (!mayHaveGarbage_ || !files().tryLock(segments_, LockMode::Exclusive)) return;
    const std::shared_ptr<const Catalog> catalog = latest();
    const auto needed = catalog->segments();
    bool isManifestSynced = false;
    for (const FileInfo& file : files().list(segments_)) {
      if (!file.path.ends_with(".segment") || needed.contains(std::filesystem::path(file.path).filename())) continue;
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
  return std::make_unique<DurableWarehouse>(files, cache, std::filesystem::absolute(folder));
}

}  // namespace osmia::engine

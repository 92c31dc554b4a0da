#include <thread>
#include <utility>

#include "core/io/file_operations.h"
#include "storage/catalog/warehouse.h"

namespace osmia::engine {

Transaction::Transaction(Warehouse& warehouse, const StatementContext& context) : warehouse_(warehouse) {
  while (!(lock_ = warehouse.tryLockForWriting())) {
    context.checkCancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  before_ = warehouse.latest();
  catalog_ = *before_;
}

Transaction::~Transaction() {
  before_ = nullptr;
  catalog_ = {};
  try {
    const std::set<std::string> needed =
        mayBePublished_ && !newNames_.empty() ? warehouse_.latest()->neededNames() : std::set<std::string>();
    for (const std::string& name : newNames_) {
      if (!needed.contains(name)) warehouse_.files().remove(warehouse_.segmentFolder() + "/" + name);
    }
    warehouse_.collectGarbage();
  } catch (const SqlError&) {
    // The statement's outcome stands. What could not be removed is left for a later writer.
  }
}

std::unique_ptr<File> Transaction::createSegment() {
  const std::string folder = warehouse_.segmentFolder();
  return warehouse_.files().create(folder + "/" + newNames_.emplace_back(randomFileName().append(kSegmentEnding)));
}

std::string Transaction::createFolderForLoad() {
  const std::string folder = warehouse_.segmentFolder();
  warehouse_.files().createDirectories(folder + "/" +
                                       newNames_.emplace_back(randomFileName().append(kLoadedFilesEnding)));
  return newNames_.back();
}

bool Transaction::hasCommitted(const std::string& loadFolder) const {
  return warehouse_.latest()->neededNames().contains(loadFolder);
}

std::shared_ptr<const SegmentFile> Transaction::keepSegment(File& segment, uint64_t rowCount) {
  if (warehouse_.isDurable()) segment.sync();
  return std::make_shared<SegmentFile>(segment.path(), rowCount, segment.size());
}

void Transaction::commit() {
  if (!std::exchange(hasChanges_, false)) return;
  mayBePublished_ = true;  // Even if publishing fails, for it may fail after the rename.
  warehouse_.publish(std::make_shared<const Catalog>(catalog_), !newNames_.empty());
}

}  // namespace osmia::engine

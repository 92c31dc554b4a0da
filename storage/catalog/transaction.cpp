#include <random>
#include <thread>

#include "storage/catalog/warehouse.h"

namespace osmia::engine {

std::string randomFileName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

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
    const auto needed =
        mayBePublished_ && !newSegments_.empty() ? warehouse_.latest()->segments() : decltype(catalog_.segments())();
    for (const std::string& path : newSegments_) {
      if (!needed.contains(path.substr(path.rfind('/') + 1))) warehouse_.files().remove(path);
    }
    warehouse_.collectGarbage();
  } catch (const SqlError&) {
    // The statement's outcome stands. What could not be removed is left for a later writer.
  }
}

std::unique_ptr<File> Transaction::createSegment() {
  newSegments_.push_back(fmt::format("{}/{}.segment", warehouse_.segmentFolder(), randomFileName()));
  return warehouse_.files().create(newSegments_.back());
}

std::shared_ptr<const SegmentFile> Transaction::keepSegment(File& segment, uint64_t rowCount) {
  warehouse_.syncSegment(segment);
  return std::make_shared<SegmentFile>(segment.path(), rowCount, segment.size());
}

void Transaction::commit() {
  mayBePublished_ = true;  // Even if publishing fails, for it may fail after the rename.
  warehouse_.publish(std::make_shared<const Catalog>(catalog_), !newSegments_.empty());
}

}  // namespace osmia::engine

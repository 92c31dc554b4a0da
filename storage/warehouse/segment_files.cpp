#include "storage/warehouse/segment_files.h"

namespace osmia::engine {

std::shared_ptr<const SegmentFile> SegmentFiles::get(const WarehouseFile& file, uint64_t rowCount, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (byName_.size() > 2 * sizeAfterSweep_) {
    std::erase_if(byName_, [](const auto& each) { return each.second.expired(); });
    sizeAfterSweep_ = byName_.size();
  }
  std::weak_ptr<const SegmentFile>& known = byName_[file.name];
  std::shared_ptr<const SegmentFile> segment = known.lock();
  if (!segment) known = segment = std::make_shared<const SegmentFile>(folder_, file, rowCount, bytes);
  return segment;
}

}  // namespace osmia::engine

#include "storage/catalog/piece.h"

namespace osmia::engine {

std::shared_ptr<const Segment> SegmentFile::open(FileSystem& files, BlockCache& cache) const {
  const std::lock_guard lock(mutex_);
  if (segment_) return segment_;
  std::shared_ptr<const Segment> segment = Segment::open(files, path_, cache);
  uint64_t rows = 0;
  for (size_t rowGroup = 0; rowGroup < segment->rowGroupCount(); ++rowGroup) rows += segment->rowCount(rowGroup);
  if (rows != rowCount_)
    throw SqlError(ErrorClass::WarehouseDamaged, "`{}` is damaged: it holds {} rows, and should hold {}", path_, rows,
                   rowCount_);
  return segment_ = std::move(segment);
}

}  // namespace osmia::engine

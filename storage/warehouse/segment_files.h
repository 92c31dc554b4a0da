#pragma once

#include <map>

#include "storage/catalog/piece.h"

namespace osmia::engine {

/// Gives the pieces of one segment the same SegmentFile, whichever pages they are on, so that its footer is read once.
/// Thread-safe.
class SegmentFiles {
 public:
  explicit SegmentFiles(std::string folder) : folder_(std::move(folder)) {}

  std::shared_ptr<const SegmentFile> get(const WarehouseFile& file, uint64_t rowCount, uint64_t bytes);

 private:
  std::string folder_;
  /// Guards the rest.
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const SegmentFile>> byName_;
  size_t sizeAfterSweep_ = 0;
};

}  // namespace osmia::engine

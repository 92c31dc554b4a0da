#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

/// Row numbers grouped by a small number of their own, such as a partition's or a group's: a counting sort. Within a
/// bucket they stay in order.
class RowBuckets {
 public:
  RowBuckets(Rows bucketOfRow, size_t bucketCount);
  /// By some bits of the hash of the rows' first columns: the `bits` that come after the top `skippedBits`.
  static RowBuckets byHash(const Batch& rows, size_t keyCount, unsigned skippedBits, unsigned bits);

  size_t count() const { return begins_.size() - 1; }
  std::span<uint32_t> operator[](size_t bucket) {
    return {rows_.data() + begins_[bucket], begins_[bucket + 1] - begins_[bucket]};
  }

 private:
  Selection rows_;
  Selection begins_;
};

}  // namespace osmia::engine

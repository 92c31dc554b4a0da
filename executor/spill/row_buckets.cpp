#include "executor/spill/row_buckets.h"

#include <algorithm>

#include "core/vector/compare.h"

namespace osmia::engine {

RowBuckets::RowBuckets(Rows bucketOfRow, size_t bucketCount) : rows_(bucketOfRow.size()), begins_(bucketCount + 1, 0) {
  // Element b + 1 counts bucket b, then points at its next free place, and so ends up at the begin of bucket b + 1.
  uint32_t* __restrict next = begins_.data() + 1;
  for (const uint32_t bucket : bucketOfRow) ++next[bucket];

  uint32_t begin = 0;
  for (size_t bucket = 0; bucket < bucketCount; ++bucket) {
    const uint32_t size = next[bucket];
    next[bucket] = begin;
    begin += size;
  }

  uint32_t* __restrict rows = rows_.data();
  for (uint32_t row = 0; row < bucketOfRow.size(); ++row) rows[next[bucketOfRow[row]]++] = row;
}

RowBuckets RowBuckets::byHash(const Batch& rows, size_t keyCount, unsigned skippedBits, unsigned bits) {
  PodArray<uint64_t> hashes(rows.rowCount);
  hashRows(std::span(rows.columns).first(keyCount), rows.rowCount, hashes.data());

  Selection bucketOfRow(rows.rowCount);
  std::ranges::transform(hashes, bucketOfRow.begin(), [skippedBits, shift = 64 - bits](uint64_t hash) {
    return static_cast<uint32_t>(hash << skippedBits >> shift);
  });
  return {bucketOfRow, size_t{1} << bits};
}

}  // namespace osmia::engine

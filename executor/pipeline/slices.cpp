#include "executor/pipeline/slices.h"

#include <numeric>

namespace osmia::engine {

/// The table is walked row by row, as it lies in memory, which lets the compiler vectorise the loops.
std::vector<uint32_t> turnSizesIntoPlaces(std::span<uint32_t> table, size_t bucketCount, uint32_t firstPlace) {
  std::vector<uint32_t> next(bucketCount);
  for (size_t row = 0; row < table.size(); row += bucketCount) {
    for (size_t bucket = 0; bucket < bucketCount; ++bucket) next[bucket] += table[row + bucket];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), firstPlace);

  for (size_t row = 0; row < table.size(); row += bucketCount) {
    for (size_t bucket = 0; bucket < bucketCount; ++bucket) {
      const uint32_t size = table[row + bucket];
      table[row + bucket] = next[bucket];
      next[bucket] += size;
    }
  }
  return next;
}

}  // namespace osmia::engine

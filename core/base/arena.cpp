#include "core/base/arena.h"

#include <algorithm>

#include "core/base/allocation_limit.h"

namespace osmia::engine {

void Arena::addBlock(size_t leastSize) {
  constexpr size_t kSmallestBlock = 1024;
  constexpr size_t kLargestBlock = size_t{256} << 10;
  const size_t growth = std::clamp(memoryBytes_ / 2, kSmallestBlock, kLargestBlock) - Buffer::kPadding;
  AllocationLimit::check(memoryBytes_ + leastSize);
  available_ = std::max(leastSize, growth);
  next_ = blocks_.emplace_back(available_).data();
  memoryBytes_ += available_;
}

}  // namespace osmia::engine

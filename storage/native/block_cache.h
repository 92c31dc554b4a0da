#pragma once

#include <memory>

#include "core/runtime/memory_budget.h"

namespace osmia::engine {

/// Keeps recently read blocks of segment files, verified and decompressed, in the memory that operators leave free.
/// Thread-safe.
class BlockCache {
 public:
  /// Registers with the budget, which outlives it.
  explicit BlockCache(MemoryBudget& budget);
  ~BlockCache();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace osmia::engine

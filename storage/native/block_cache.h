#pragma once

#include <memory>
#include <string>

#include "core/runtime/memory_budget.h"

namespace osmia::engine {

/// Something read from a file that never changes.
class CachedBlock {
 public:
  virtual ~CachedBlock() = default;
  virtual size_t memoryBytes() const = 0;
};

/// Keeps recently read blocks of segment files, verified and decompressed, in the memory that operators leave free.
/// Thread-safe.
class BlockCache {
 public:
  /// Registers with the budget, which outlives it.
  explicit BlockCache(MemoryBudget& budget);
  ~BlockCache();

  /// Null if the block is not held. A block that is in use lives on after the cache has dropped it.
  std::shared_ptr<const CachedBlock> find(const std::string& path, uint64_t number);
  /// Makes room by dropping the blocks that were found longest ago.
  void insert(const std::string& path, uint64_t number, std::shared_ptr<const CachedBlock> block);

  size_t memoryBytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace osmia::engine

#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string_view>

#include "core/runtime/admission.h"

namespace osmia::engine {

/// The one limit on the large memory of a database. Statements reserve from it through their MemoryPools; the block
/// cache holds whatever they leave, and gives way when they want more. Thread-safe.
///
///     0 ............... spillThreshold() ............... ceiling() ....... limit()
///       operators and the cache          only what cannot spill     the program itself, and batches in flight
class MemoryBudget {
 public:
  static constexpr size_t kSmallestLimit = size_t{64} << 20;

  /// 80% of the memory that the process may use.
  static size_t defaultLimit();
  /// Reads a size such as `512MB` or `2GiB`; both mean powers of 1,024. Throws if it is no size, or too small.
  static size_t parseLimit(std::string_view text);

  explicit MemoryBudget(size_t limit = defaultLimit()) : limit_(limit) {}

  size_t limit() const { return limit_; }
  void setLimit(size_t limit);
  /// By all statements.
  size_t reserved() const { return reserved_; }
  size_t spillThreshold() const;
  size_t ceiling() const;

  /// The bytes that the cache may hold now.
  size_t cacheAllowance() const;
  /// `shrink` is called, from any thread, when cacheAllowance() has fallen. Set it before any work starts.
  void setCache(std::function<void()> shrink) { shrinkCache_ = std::move(shrink); }

 private:
  friend class MemoryPool;

  std::atomic<size_t> limit_;
  std::atomic<size_t> reserved_ = 0;
  /// The pools that are large. Signed, as one thread may count a pool out before another has counted it in.
  std::atomic<ptrdiff_t> largePools_ = 0;
  std::function<void()> shrinkCache_;
  Admission admission_;
};

}  // namespace osmia::engine

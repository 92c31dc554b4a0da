#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string_view>

namespace osmia::engine {

/// The one limit on the large memory of a database. Operators reserve from it and spill when it is used up; the
/// block cache holds whatever they leave, and gives way when they want more.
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
  size_t reserved() const { return reserved_; }

  /// What operators and the cache may hold together. The rest of the limit is for the program itself, for batches in
  /// flight and for the step in which an operator turns what it collected into its result.
  size_t share() const;
  /// Whether operators should spill.
  bool isExhausted() const { return reserved_ > share(); }

  /// The bytes that the cache may hold now.
  size_t cacheAllowance() const;
  /// `shrink` is called, from any thread, when cacheAllowance() has fallen. Set it before any work starts.
  void setCache(std::function<void()> shrink) { shrinkCache_ = std::move(shrink); }

 private:
  friend class MemoryReservation;

  std::atomic<size_t> limit_;
  std::atomic<size_t> reserved_ = 0;
  std::function<void()> shrinkCache_;
};

/// The part of a budget that one holder uses, given back on destruction. For one thread at a time.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryBudget& budget) : budget_(&budget) {}
  MemoryReservation(MemoryReservation&& other) noexcept : budget_(other.budget_), bytes_(other.bytes_) {
    other.bytes_ = 0;
  }
  MemoryReservation& operator=(MemoryReservation&&) = delete;
  ~MemoryReservation() { resize(0); }

  /// Never fails: a holder that can spill asks isExhausted() afterwards.
  void resize(size_t bytes);
  size_t bytes() const { return bytes_; }

 private:
  MemoryBudget* budget_;
  size_t bytes_ = 0;
};

}  // namespace osmia::engine

#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/runtime/account.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/scratch_files.h"

namespace osmia::engine {

/// One statement's part of the database's memory. Thread-safe.
///
/// When memory runs short, four things happen in this order:
/// 1. Past half the spill threshold, only the oldest few statements grow much. If all did, all would spill.
/// 2. Past the spill threshold, operators spill. A statement that holds less than half of an equal part is spared.
/// 3. Past the ceiling, every statement but the oldest waits.
/// 4. A reservation fails if it takes its own statement past the ceiling, or the database well past the limit.
///
/// What is not reserved, such as the blocks being scanned, is bounded by admitting few large statements at a time.
class MemoryPool {
 public:
  MemoryPool(MemoryBudget& budget, size_t threadCount) : budget_(budget), threadCount_(threadCount) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { leave(); }

  const MemoryBudget& budget() const { return budget_; }
  size_t limit() const { return budget_.limit(); }
  size_t reserved() const { return reserved_; }
  /// What the statement can still reserve before it should spill.
  size_t headroom() const;
  bool shouldSpill() const { return headroom() == 0; }
  /// The same for a finished result of this size that has yet to be read. A plan may have thousands of those.
  bool shouldSpillResult(size_t bytes) const { return bytes > (size_t{32} << 10) && shouldSpill(); }
  ScratchFiles& scratchFiles() { return scratchFiles_; }
  /// What one thread may count on for one operator's working set, whatever else is held.
  size_t workingMemory() const;

  /// Admits the statement if there is room. One that is not admitted may go on for as long as it stays small.
  bool tryAdmit();
  bool isAdmitted() const { return ticket_.isAdmitted(); }
  void leave();
  void noteProgress() { ticket_.noteProgress(); }
  /// Whether the statement should call wait() before it takes in more rows.
  bool mustWait() const { return isLarge(reserved_) && (!isAdmitted() || mostSeniors() != kAnyNumber); }
  /// Until it is admitted and may grow. `check` is called now and then, and ends the wait by throwing.
  void wait(const std::function<void()>& check);

 private:
  friend class MemoryReservation;

  static constexpr size_t kAnyNumber = SIZE_MAX;

  static bool isLarge(size_t bytes) { return bytes > size_t{1} << 20; }
  size_t mostAdmitted() const;
  /// How many older statements may be running while this one grows.
  size_t mostSeniors() const;
  /// The spill threshold, divided among the large statements.
  size_t equalPart() const;
  void grow(size_t bytes);
  void shrink(size_t bytes);

  MemoryBudget& budget_;
  size_t threadCount_;
  std::atomic<size_t> reserved_ = 0;
  std::atomic<bool> hasRunShort_ = false;
  Admission::Ticket ticket_;
  ScratchFiles scratchFiles_;
};

/// The part of a pool that one holder uses, given back on destruction. For one thread at a time.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryPool& pool);
  MemoryReservation(MemoryReservation&& other) noexcept;
  MemoryReservation& operator=(MemoryReservation&&) = delete;
  ~MemoryReservation() { shrinkTo(0); }

  /// A holder that can spill asks shouldSpill() afterwards. Throws, and stays as it was, if the memory cannot be had.
  void resize(size_t bytes);
  void add(size_t bytes) { resize(bytes_ + bytes); }
  void release(size_t bytes) { shrinkTo(bytes_ - bytes); }
  /// Takes over all that another reservation from the same pool holds.
  void absorb(MemoryReservation& other);
  size_t bytes() const { return bytes_; }

 private:
  void shrinkTo(size_t bytes) noexcept;
  void setBytes(size_t bytes) noexcept;

  MemoryPool* pool_;
  std::shared_ptr<Account> account_;
  size_t bytes_ = 0;
};

}  // namespace osmia::engine

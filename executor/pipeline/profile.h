#pragma once

#include <atomic>
#include <string>

#include "executor/pipeline/pipeline.h"

// What EXPLAIN ANALYZE measures.

namespace osmia::engine {

struct OperatorProfile {
  std::atomic<uint64_t> rows = 0;
  /// Over all threads, without the time of other operators.
  std::atomic<uint64_t> nanoseconds = 0;
  /// The most that it had reserved at once.
  std::atomic<int64_t> peakBytes = 0;
  std::atomic<int64_t> bytes = 0;
  std::atomic<uint64_t> spilledBytes = 0;

  std::string describe() const;
};

/// Charges this thread's time to an operator, or with null to none, for as long as it lives.
class ProfileScope {
 public:
  explicit ProfileScope(OperatorProfile* profile);
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  ~ProfileScope();

  static OperatorProfile* current();

 private:
  OperatorProfile* previous_;
};

/// Counts the rows that `producer` gives, and charges what happens to them next to `consumer`.
Transform meter(OperatorProfile& producer, OperatorProfile* consumer);

/// A reservation that is counted towards the operator that was running when it was made.
class OperatorMemory {
 public:
  explicit OperatorMemory(const StatementContext& context) : reservation_(context.memory()) {}
  OperatorMemory(OperatorMemory&&) = default;
  ~OperatorMemory() { resize(0); }

  void resize(size_t bytes);
  size_t bytes() const { return reservation_.bytes(); }

 private:
  MemoryReservation reservation_;
  OperatorProfile* profile_ = ProfileScope::current();
};

/// The memory that one thread may count on for one operator's working set.
inline size_t workingMemory(const StatementContext& context) {
  return context.memory().limit() / 8 / context.threadCount();
}

}  // namespace osmia::engine

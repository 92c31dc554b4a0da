#pragma once

#include <atomic>

#include "core/scan/scan_filter.h"
#include "planner/plan/plan.h"

namespace osmia::engine {

/// The first sort key of the last row that a top-N holds. No row that sorts after it can be wanted, so as it tightens
/// it drops rows ever earlier: in the scan's filter, and by whole row groups. Thread-safe.
class TopNBound : public std::enable_shared_from_this<TopNBound> {
 public:
  TopNBound(SortKey key, const PlanContext& plans) : key_(std::move(key)), plans_(plans) {}

  /// A condition on the key that holds for every row that may still be wanted.
  ExprPtr condition(std::string name);

  void tighten(const Value& value);
  /// From now on, also tells a scan.
  void alsoNarrow(std::shared_ptr<ScanFilter> filter, size_t column);

 private:
  class Test;

  SortKey key_;
  const PlanContext& plans_;
  std::mutex mutex_;
  std::optional<Value> value_;
  std::atomic<uint64_t> version_ = 0;
  std::vector<std::pair<std::shared_ptr<ScanFilter>, size_t>> scans_;
};

/// The condition that a key sorts before a constant, or with `orTies` not after it.
ExprPtr sortsBefore(const SortKey& key, const Value& constant, bool orTies, bool mayBeNull, const PlanContext& plans);

}  // namespace osmia::engine

#include "core/scan/scan_filter.h"

#include <algorithm>

namespace osmia::engine {

bool ColumnRange::overlaps(const ColumnBounds& bounds) const {
  if (allowsNulls && bounds.mayHaveNulls) return true;
  if (!allowsValues || !bounds.mayHaveValues) return false;
  if (low && bounds.greatest && bounds.greatest->compare(*low) < 0) return false;
  return !(high && bounds.least && bounds.least->compare(*high) > 0);
}

void ScanFilter::narrow(size_t column, const ColumnRange& range) {
  const std::lock_guard lock(mutex_);
  const auto existing = std::ranges::find(conditions_, column, &Condition::column);
  if (existing == conditions_.end()) return conditions_.push_back({column, range});
  ColumnRange& both = existing->range;
  if (range.low && (!both.low || range.low->compare(*both.low) > 0)) both.low = range.low;
  if (range.high && (!both.high || range.high->compare(*both.high) < 0)) both.high = range.high;
  both.allowsNulls &= range.allowsNulls;
  both.allowsValues &= range.allowsValues;
}

std::vector<ScanFilter::Condition> ScanFilter::conditions() const {
  const std::lock_guard lock(mutex_);
  return conditions_;
}

}  // namespace osmia::engine

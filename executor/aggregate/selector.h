#pragma once

#include "planner/plan/operators.h"

// Many calls of one Aggregate may be filtered by `column = 0`, `column = 1` and so on, as those of several DISTINCT
// lists are. To test each filter would cost calls times rows. Such a call is instead given the INT column itself, the
// selector, in the place of its filter's BOOLEAN, and one counting sort of a batch finds the rows of them all.

namespace osmia::engine {

/// For each call, its selector, or null if its filter is to be evaluated.
Exprs findSelectors(const std::vector<AggregateCall>& calls);

/// The rows of a batch, sorted by a selector.
class SelectedRows {
 public:
  SelectedRows(const VectorPtr& selector, size_t callCount);

  /// Those that pass the filter of a call with this selector, in their order.
  Rows of(const AggregateCall& call) const;

 private:
  Selection rows_;
  /// Where in `rows_` those of each number start.
  std::vector<uint32_t> starts_;
};

}  // namespace osmia::engine

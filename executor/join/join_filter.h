#pragma once

#include "planner/plan/plan.h"

namespace osmia::engine {

/// Conditions that a left row's keys must pass to match any of the right rows, whose flat columns start with their
/// keys: that they lie in the right keys' range, which lets a scan skip row groups and partitions, and that they pass
/// a KeySieve of them.
Exprs joinFilters(const Exprs& leftKeys, const std::vector<bool>& nullsAreEqual, const Batch& right,
                  PlanContext& plans);

}  // namespace osmia::engine

#pragma once

#include "planner/plan/plan.h"
#include "storage/formats/file_format.h"

// Runs plans. Each function returns when the plan's last row has been dealt with.

namespace osmia::engine {

/// Calls `deliver` with batches of `columns`, one at a time and in order, on any of the statement's threads.
void streamRows(const Plan& plan, const Columns& columns, PlanContext& context,
                const std::function<void(Batch)>& deliver);

/// Gives `writer` all rows, in order, and returns how many there were. The caller finishes the writer.
uint64_t writeRows(const Plan& plan, const Columns& columns, PlanContext& context, RowWriter& writer);

/// Drops the rows, and returns the plan as it was run, with each operator's rows, time and memory.
std::vector<std::string> analyzePlan(const Plan& plan, const Columns& columns, PlanContext& context);

}  // namespace osmia::engine

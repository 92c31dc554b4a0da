#pragma once

#include "planner/plan/operators.h"

namespace osmia::engine {

/// The columns that a plan reads but does not make: those of a query around it.
ColumnSet freeColumns(const Plan& plan);

/// Turns a join whose right side reads columns of the left into ordinary joins. The kind is not Right or Full.
Plan decorrelate(Join join, PlanContext& context);

}  // namespace osmia::engine

#pragma once

#include "planner/plan/operators.h"

namespace osmia::engine {

/// The same plan with new ids for the columns that it makes and for its Shares, so that both can stand in one
/// statement. Its columns `from` get the ids of `to`.
Plan copyPlan(const Plan& plan, PlanContext& context, const Columns& from = {}, const Columns& to = {});

}  // namespace osmia::engine

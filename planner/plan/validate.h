#pragma once

#include "planner/plan/plan.h"

namespace osmia::engine {

/// Throws an internal error that names `step`, the rule that made the plan, unless all of this holds:
///
/// 1. Every column that an operator reads is given by one of its inputs, with the same type.
/// 2. No operator gives or is given two columns with one id.
/// 3. Conditions are BOOLEAN, and a value has the type of the column that it fills.
/// 4. The root gives the `wanted` columns.
///
/// It visits every expression, so it is for debug checks.
void validatePlan(const Plan& plan, const ColumnSet& wanted, std::string_view step);

}  // namespace osmia::engine

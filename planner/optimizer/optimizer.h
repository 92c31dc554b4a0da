#pragma once

#include "planner/plan/plan.h"

namespace osmia::engine {

/// A plan that gives the same rows in the `wanted` columns, sooner. The setting `osmia.optimizer.disable` lists rules
/// to leave out, or says `all`.
Plan optimize(const Plan& plan, const ColumnSet& wanted, PlanContext& context);

/// A plan with more scans than this is never copied for each of its uses.
inline constexpr size_t kMostRepeatedScans = 16;

/// `reader` below a Share for each of the plans, each of which may read those before it.
Plan underShares(const std::vector<SharedPlan>& shared, Plan reader);

/// Before several `readers` are optimised one by one: inlines into them the shared plans that are not worth keeping.
void chooseSharedPlans(std::vector<SharedPlan>& shared, std::vector<Plan>& readers, PlanContext& context);

/// Cuts shared plans down to the rows and columns that the optimised `readers` ask for, and optimises them. Each may
/// also read those before it.
void optimizeShared(std::vector<SharedPlan>& shared, std::vector<Plan> readers, PlanContext& context);

/// In the order that they run.
std::vector<std::string> optimizerRuleNames();

bool isRuleEnabled(std::string_view name, const StatementContext& context);

}  // namespace osmia::engine

#pragma once

#include "planner/plan/plan.h"

namespace osmia::engine {

/// A line for each operator, indented under the one that it feeds. What `annotate` returns ends the line.
std::vector<std::string> explainPlan(const Plan& plan, const std::function<std::string(const Plan&)>& annotate);

}  // namespace osmia::engine

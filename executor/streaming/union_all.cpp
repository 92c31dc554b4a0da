#include <algorithm>

#include "executor/execution.h"

namespace osmia::engine {
namespace {

/// The operator without inputs whose rows stream all the way up a plan, if there is one.
std::optional<Plan> streamedLeafOf(Plan plan) {
  while (!plan.inputs().empty()) {
    const bool streamsFirstInput = plan.as<Filter>() != nullptr || plan.as<Project>() != nullptr ||
                                   plan.as<Generate>() != nullptr || plan.as<Expand>() != nullptr ||
                                   plan.as<Join>() != nullptr;
    if (!streamsFirstInput) return std::nullopt;
    plan = Plan(plan.inputs().front());
  }
  return plan;
}

/// Branches with few rows take turns, so that a small query gives the same result each time, even where the order of
/// the rows shows in it, as in collect_list. What their own sinks do, such as aggregating, overlaps all the same.
bool isWorthOverlapping(const Plan& branch, Estimator& estimator) {
  constexpr double kFewRows = 8 * kBatchSize;
  const std::optional<Plan> leaf = streamedLeafOf(branch);
  return leaf && estimator.rowsOf(*leaf) > kFewRows;
}

}  // namespace

Stream openOperator(const UnionAll& all, const ColumnSet& needed, Execution& execution) {
  Stream stream{.layout = neededAmong(all.columns, needed)};
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    Stream branch = execution.open(all.inputs[i], renaming(all.columns, all.sources[i], needed));
    if (i > 0 && isWorthOverlapping(all.inputs[i], execution.estimator()))
      branch.pipelines.front().overlapsEarlier = true;
    std::ranges::move(branch.pipelines, std::back_inserter(stream.pipelines));
  }
  return stream;
}

}  // namespace osmia::engine

// FROM source INSERT ... INSERT ...: every target sees the same rows of the source.

#include <algorithm>

#include "planner/binder/binder.h"
#include "planner/optimizer/estimates.h"

namespace osmia::engine {
namespace {

/// Such a source is better read by each target, with just the columns and rows that it wants, than copied for all.
bool isCheapToRepeat(const Plan& source) {
  return !anyNode(source, [](const Plan& node) {
    if (const auto* scan = node.as<Scan>()) return !scan->table->isCheapToRescan();
    const bool isLight = node.as<Project>() != nullptr || node.as<Filter>() != nullptr || node.as<Range>() != nullptr ||
                         node.as<Values>() != nullptr || node.as<SharedScan>() != nullptr;
    return !isLight || !std::ranges::all_of(node.expressions(), &Expr::isDeterministic);
  });
}

}  // namespace

BoundQueries Binder::bindOverOneSource(const std::vector<ast::CommonTable>& with, const ast::RelationPtr& from,
                                       const std::vector<ast::QueryPtr>& queries) {
  addCommonTables(with, nullptr);
  BoundRelation source = bindRelation(from, nullptr);
  std::optional<SharedPlan> sharedSource;
  if (!isCheapToRepeat(source.plan)) {
    // The scans keep the columns' ids, as no two of them stand in one plan.
    const Columns columns = source.plan.columns();
    sharedSource = {context_.newId(), source.plan, columns};
    source.plan = SharedScan{sharedSource->id, columns, columns, Estimator().rowsOf(source.plan)};
  }

  BoundQueries bound;
  oneSource_.emplace(from, std::move(source));
  for (const ast::QueryPtr& query : queries) bound.queries.push_back(bindQuery(*query));
  oneSource_.reset();

  for (const std::shared_ptr<CommonTable>& table : commonTables_) {
    if (table->shared) bound.shared.push_back({table->shareId, table->shared->plan, table->shared->plan.columns()});
  }
  commonTables_.clear();
  if (sharedSource) bound.shared.push_back(std::move(*sharedSource));
  return bound;
}

}  // namespace osmia::engine

// FROM source INSERT ... INSERT ...: every target sees the same rows of the source.

#include "planner/binder/binder.h"
#include "planner/optimizer/optimizer.h"

namespace osmia::engine {

BoundQueries Binder::bindOverOneSource(const std::vector<ast::CommonTable>& with, const ast::RelationPtr& from,
                                       const std::vector<ast::QueryPtr>& queries) {
  isInQuery_ = true;
  addCommonTables(with, nullptr);
  BoundRelation source = bindRelation(from, nullptr);
  // The scans keep the columns' ids, as no two of them stand in one target's plan.
  const Columns columns = source.plan.columns();
  source.plan = SharedScan{shareInStatement(source).id, columns, columns, 1};

  BoundQueries bound;
  std::vector<Plan> plans;
  oneSource_.emplace(from, std::move(source));
  for (const ast::QueryPtr& query : queries) plans.push_back(bound.queries.emplace_back(bindQuery(*query)).plan);
  oneSource_.reset();
  commonTables_.clear();
  isInQuery_ = false;

  // Each target is optimised by itself, but what to share depends on them all.
  bound.shared = takeSharedPlans();
  chooseSharedPlans(bound.shared, plans, context_);
  for (size_t i = 0; i < plans.size(); ++i) bound.queries[i].plan = plans[i];
  return bound;
}

}  // namespace osmia::engine

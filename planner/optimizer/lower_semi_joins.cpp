#include <algorithm>

#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

struct Placement {
  Plan plan;
  double rowsTested;
};

/// Tries the semi join on `rows` and on every input below that has the columns for it.
Placement placeCheapest(Join semi, const Plan& rows, const ColumnSet& read, Estimator& estimator) {
  semi.left = rows;
  Placement best{semi, estimator.rowsOf(rows)};
  const auto* join = rows.as<Join>();
  if (join == nullptr || join->keepsUnmatchedRight() || !join->condition->isDeterministic()) return best;
  for (Plan Join::* side : {&Join::left, &Join::right}) {
    const ColumnSet columns = (join->*side).columnIds();
    if ((side == &Join::right && join->kind != JoinKind::Inner) ||
        !std::ranges::all_of(read, [&](ColumnId id) { return columns.contains(id); }))
      continue;
    const Placement below = placeCheapest(semi, join->*side, read, estimator);
    if (below.rowsTested > best.rowsTested) continue;
    Join above = *join;
    above.*side = below.plan;
    best = {above, below.rowsTested};
  }
  return best;
}

}  // namespace

/// Semi(Join(a, b), s) => Join(Semi(a, s), b). IN and EXISTS only filter rows, so they can stand wherever among the
/// joins below there are fewest.
std::optional<Plan> lowerSemiJoin(const Join& join, RuleContext& context) {
  if ((join.kind != JoinKind::Semi && join.kind != JoinKind::Anti) || !join.condition->isDeterministic())
    return std::nullopt;
  ColumnSet read = columnsOf(join.condition);
  for (const Column& column : join.right.columns()) read.erase(column.id);
  return placeCheapest(join, join.left, read, context.estimator).plan;
}

}  // namespace osmia::engine

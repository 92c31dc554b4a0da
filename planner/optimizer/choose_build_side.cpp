#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

std::optional<JoinKind> mirrored(JoinKind kind) {
  switch (kind) {
    case JoinKind::Inner:
    case JoinKind::Full: return kind;
    case JoinKind::Left: return JoinKind::Right;
    case JoinKind::Right: return JoinKind::Left;
    case JoinKind::Semi: return JoinKind::RightSemi;
    case JoinKind::Anti: return JoinKind::RightAnti;
    default: return std::nullopt;
  }
}

}  // namespace

/// Puts the smaller side of a join on the right, where it is held in memory, and decides whether its keys should
/// filter the other side's scan.
std::optional<Plan> chooseBuildSide(const Join& original, RuleContext& context) {
  constexpr double kFewRows = 1000;  // Below this it makes no difference, and the rows keep the order as written.
  Join join = original;
  Estimator& estimator = context.estimator;
  // A side that is cut down from many rows has the less certain estimate, and the more to gain from being filtered.
  const auto weightOf = [&](const Plan& side) { return estimator.rowsOf(side) + estimator.rowsReadBy(side) / 100; };
  const double rightWeight = weightOf(join.right);
  if (const auto kind = mirrored(join.kind); kind && rightWeight > kFewRows && weightOf(join.left) < rightWeight) {
    join.kind = *kind;
    std::swap(join.left, join.right);
  }
  const JoinKeys keys = findJoinKeys(join.condition, join.left.columnIds(), join.right.columnIds());
  const double left = estimator.rowsOf(join.left);
  const double right = estimator.rowsOf(join.right);
  const double matchesPerLeftRow = right * estimator.joinSelectivity(keys, left, right);
  // Files have no statistics, but a small side that has been filtered is a good sign too.
  const bool isSmallAndFiltered =
      right * 20 < left && anyNode(join.right, [](const Plan& node) { return node.as<Filter>() != nullptr; });
  join.filtersLeft = !join.keepsUnmatchedLeft() && !keys.left.empty() && left > kFewRows &&
                     (matchesPerLeftRow < 0.5 || isSmallAndFiltered);
  return join;
}

}  // namespace osmia::engine

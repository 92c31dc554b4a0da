#include "executor/join/join_branches.h"

#include <algorithm>

#include "executor/join/range_tests.h"

namespace osmia::engine {
namespace {

Exprs disjunctsOf(const ExprPtr& condition, const PlanContext& plans) {
  Exprs disjuncts;
  if (condition->is(ExprKind::Or)) {
    for (const ExprPtr& operand : condition->operands())
      std::ranges::copy(disjunctsOf(operand, plans), std::back_inserter(disjuncts));
  } else if (condition->isCall(FunctionId::In)) {
    for (const ExprPtr& item : std::span(condition->operands()).subspan(1))
      disjuncts.push_back(plans.call("=", {condition->operand(0), item}));
  } else {
    disjuncts.push_back(condition);
  }
  return disjuncts;
}

ExprPtr valueIf(const ExprPtr& condition, const ExprPtr& value) {
  return conjunctsOf(condition).empty() ? value : Expr::caseWhen({condition, value, nullLiteral(value->type())});
}

/// A branch's conditions on just one side make that side's keys NULL where they fail. That keeps those rows out of the
/// index, and keeps a key from being computed where the condition guards it.
void guardKeys(Exprs& keys, const Exprs& conditions, const ColumnSet& side) {
  Exprs guards;
  std::ranges::copy_if(conditions, std::back_inserter(guards),
                       [&](const ExprPtr& each) { return readsOnly(each, side); });
  for (ExprPtr& key : keys) key = valueIf(Expr::conjunction(guards), key);
}

void addKey(JoinKeys& keys, ExprPtr left, ExprPtr right) {
  keys.left.push_back(std::move(left));
  keys.right.push_back(std::move(right));
  keys.nullsAreEqual.push_back(false);
}

/// TRUE if any of the values is NULL, and else NULL, which as a key matches nothing.
ExprPtr trueIfAnyNull(std::span<const ExprPtr> values, const PlanContext& plans) {
  Exprs tests;
  for (const ExprPtr& value : values) tests.push_back(plans.call("isnull", {value}));
  return valueIf(Expr::disjunction(tests), booleanLiteral(true));
}

}  // namespace

std::vector<JoinBranch> branchesOfDisjunction(const ExprPtr& condition, const ColumnSet& left, const ColumnSet& right,
                                              const PlanContext& plans) {
  constexpr size_t kMostBranches = 32;
  const bool isDisjunction = condition->is(ExprKind::Or) || condition->isCall(FunctionId::In);
  if (!isDisjunction || !condition->isDeterministic() || condition->operands().size() > kMostBranches) return {};

  std::vector<JoinBranch> branches;
  Exprs failsEarlier;
  for (const ExprPtr& disjunct : disjunctsOf(condition, plans)) {
    JoinKeys keys = findJoinKeys(disjunct, left, right);
    if (keys.left.empty() && findRangeTests(keys.residual, left, right, plans).empty()) return {};
    guardKeys(keys.left, keys.residual, left);
    guardKeys(keys.right, keys.residual, right);

    keys.residual = conjunctsOf(disjunct);
    keys.residual.insert(keys.residual.end(), failsEarlier.begin(), failsEarlier.end());
    failsEarlier.push_back(Expr::caseWhen({disjunct, booleanLiteral(false), booleanLiteral(true)}));
    branches.push_back({std::move(keys)});
  }
  return branches;
}

std::vector<JoinBranch> branchesOfRowComparison(const JoinKeys& compared, const PlanContext& plans) {
  // Each group of columns triples the branches, so from the third on they are all one group.
  constexpr size_t kMostGroups = 3;
  const size_t groupCount = std::min(compared.left.size(), kMostGroups);
  std::vector<JoinBranch> branches(1);
  for (size_t group = 0; group < groupCount; ++group) {
    const size_t size = group + 1 < groupCount ? 1 : compared.left.size() - group;
    const auto lefts = std::span(compared.left).subspan(group, size);
    const auto rights = std::span(compared.right).subspan(group, size);

    std::vector<JoinBranch> tripled;
    for (const JoinBranch& branch : branches) {
      JoinBranch equal = branch;
      for (size_t i = 0; i < size; ++i) addKey(equal.keys, lefts[i], rights[i]);
      JoinBranch leftIsNull{branch.keys, true, true};
      addKey(leftIsNull.keys, trueIfAnyNull(lefts, plans), booleanLiteral(true));
      JoinBranch rightIsNull{branch.keys, branch.isRare, true};
      addKey(rightIsNull.keys, booleanLiteral(true), trueIfAnyNull(rights, plans));
      tripled.insert(tripled.end(), {equal, leftIsNull, rightIsNull});
    }
    branches = std::move(tripled);
  }
  return branches;
}

}  // namespace osmia::engine

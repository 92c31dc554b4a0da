#include "planner/binder/grouping.h"

#include <algorithm>

namespace osmia::engine {

Grouping::Grouping(const Plan& input, const Exprs& keys, const std::vector<std::vector<size_t>>& sets,
                   PendingParts& pending, const NamedValues& inputNames, PlanContext& context)
    : context_(context), inputNames_(inputNames), ungrouped_(input.columnIds()), plan_(input) {
  if (sets.empty() && !pending.groupings.empty())
    throw SqlError("grouping() and grouping_id() need GROUPING SETS, ROLLUP or CUBE");
  ExprMap<size_t> positionOfKey;
  for (const ExprPtr& key : keys) {
    if (!positionOfKey.emplace(key, keys_.size()).second) continue;
    const auto named = std::ranges::find_if(inputNames, [&](const NamedValue& value) { return *value.value == *key; });
    const std::string name = named != inputNames.end() ? named->name : "key";
    // With grouping sets a key is NULL in some rows, so it is another column than the one that aggregates read.
    const bool keepsId = sets.empty() && key->is(ExprKind::Column) && ungrouped_.erase(key->id()) > 0;
    keys_.push_back({keepsId ? Column{key->id(), key->type(), name} : context.newColumn(key->type(), name), key});
    if (!key->is(ExprKind::Literal)) columnOfKey_.emplace(key, keys_.back().column.ref());
  }

  Exprs inputValues = keys;
  for (const PendingAggregate& aggregate : pending.aggregates) {
    inputValues.push_back(aggregate.call.filter);
    std::ranges::copy(aggregate.call.function.arguments, std::back_inserter(inputValues));
  }
  const ColumnSet repeated = matchRepeatedSubqueries(pending.subqueries);
  plan_ = joinSubqueries(input, inputValues, pending.subqueries, context);
  std::erase_if(pending.subqueries, [&](const PendingSubquery& each) { return repeated.contains(each.result.id); });
  ungrouped_.insert(repeated.begin(), repeated.end());
  if (!sets.empty()) {
    std::vector<std::vector<bool>> members(sets.size(), std::vector<bool>(keys_.size()));
    for (size_t set = 0; set < sets.size(); ++set) {
      for (const size_t key : sets[set]) members[set][positionOfKey.at(keys[key])] = true;
    }
    plan_ = expandSets(plan_, members, pending.groupings);
  }
  plan_ = aggregateWithDistinct(plan_, keys_, pending.aggregates, context);
}

/// A correlated subquery that is written both in a key and elsewhere is bound twice. This makes the key known in its
/// other spellings, and returns the results that only those read.
ColumnSet Grouping::matchRepeatedSubqueries(const std::vector<PendingSubquery>& subqueries) {
  ColumnSet repeated;
  for (const Assignment& key : keys_) {
    for (const PendingSubquery& inKey : subqueries) {
      if (inKey.text.empty() || !readsAny(key.value, {inKey.result.id}) || inKey.outerColumns().empty()) continue;
      for (const PendingSubquery& other : subqueries) {
        if (&other == &inKey || other.text != inKey.text || other.outerColumns() != inKey.outerColumns()) continue;
        columnOfKey_.emplace(substituteColumns(key.value, {{inKey.result.id, other.result.ref()}}), key.column.ref());
        repeated.insert(other.result.id);
      }
    }
  }
  return repeated;
}

/// Each row comes once for each set, with the keys that the set has, the set's number, and its grouping() values.
Plan Grouping::expandSets(const Plan& input, const std::vector<std::vector<bool>>& sets,
                          const std::vector<PendingGrouping>& groupings) {
  const Exprs allKeys = valuesOf(keys_);
  Expand expand{.input = input};
  for (const Assignment& key : keys_) expand.columns.push_back(key.column);
  expand.columns.push_back(context_.newColumn(TypeKind::Int, "grouping_set"));
  for (const PendingGrouping& grouping : groupings) expand.columns.push_back(grouping.column);

  for (const std::vector<bool>& hasKey : sets) {
    Exprs values;
    for (size_t key = 0; key < allKeys.size(); ++key)
      values.push_back(hasKey[key] ? allKeys[key] : nullLiteral(allKeys[key]->type()));
    values.push_back(Expr::literal(Value::integer(expand.valueLists.size())));
    for (const PendingGrouping& grouping : groupings) {
      int64_t bits = 0;
      for (const ExprPtr& argument : grouping.arguments.empty() ? allKeys : grouping.arguments) {
        const auto key = std::ranges::find_if(allKeys, [&](const ExprPtr& each) { return *each == *argument; });
        if (key == allKeys.end()) throw SqlError("the arguments of `{}` must be GROUP BY keys", grouping.column.name);
        bits = bits * 2 + (hasKey[key - allKeys.begin()] ? 0 : 1);
      }
      values.push_back(Expr::literal(Value::integer(bits, grouping.column.type)));
    }
    expand.valueLists.push_back(std::move(values));
  }
  keys_ = passThrough(expand.columns);
  return expand;
}

ExprPtr Grouping::readingKeys(const ExprPtr& expr) const {
  return rewriteExpr(expr, [&](const ExprPtr& part) {
    const auto key = columnOfKey_.find(part);
    return key != columnOfKey_.end() ? key->second : nullptr;
  });
}

Plan Grouping::readingKeys(const Plan& plan) const {
  return plan.mapInputs([&](const Plan& input) { return readingKeys(input); }).mapExpressions([&](const ExprPtr& expr) {
    return readingKeys(expr);
  });
}

ExprPtr Grouping::rewrite(const ExprPtr& expr) const {
  ExprPtr rewritten = readingKeys(expr);
  checkGrouped(columnsOf(rewritten));
  return rewritten;
}

void Grouping::rewrite(PendingSubquery& subquery) const {
  if (subquery.test) subquery.test = readingKeys(subquery.test);
  subquery.plan = readingKeys(subquery.plan);
  checkGrouped(subquery.outerColumns());
}

void Grouping::checkGrouped(const ColumnSet& columns) const {
  for (const ColumnId id : columns) {
    if (!ungrouped_.contains(id)) continue;
    const auto named =
        std::ranges::find_if(inputNames_, [&](const NamedValue& value) { return readsAny(value.value, {id}); });
    throw SqlError("column `{}` is neither in GROUP BY nor inside an aggregate",
                   named != inputNames_.end() ? named->name : "?")
        .withHint("Add it to GROUP BY, or wrap it in first() or max() if any of its values will do.");
  }
}

}  // namespace osmia::engine

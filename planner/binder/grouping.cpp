#include "planner/binder/grouping.h"

#include <algorithm>

#include "functions/collection/map_order.h"

namespace osmia::engine {

Grouping::Grouping(const Plan& input, const Exprs& keys, const std::vector<std::vector<size_t>>& sets,
                   PendingParts& pending, const NamedValues& inputNames, PlanContext& context)
    : context_(context), inputNames_(inputNames), ungrouped_(input.columnIds()), plan_(input) {
  if (sets.empty() && !pending.groupings.empty())
    throw SqlError("grouping() and grouping_id() need GROUPING SETS, ROLLUP or CUBE");
  const ColumnSet repeated = matchRepeatedSubqueries(keys, pending.subqueries);
  for (const ExprPtr& key : keys) {
    if (!positionOfKey_.emplace(forms_.of(key), keys_.size()).second) continue;
    const auto named = std::ranges::find_if(inputNames, [&](const NamedValue& value) { return *value.value == *key; });
    const std::string name = named != inputNames.end() ? named->name : "key";
    // With grouping sets a key is NULL in some rows, so it is another column than the one that aggregates read.
    const ExprPtr value = withSortedMaps(key);
    const bool keepsId = sets.empty() && value->is(ExprKind::Column) && ungrouped_.erase(key->id()) > 0;
    keyColumns_.push_back(keepsId ? Column{key->id(), key->type(), name} : context.newColumn(key->type(), name));
    keys_.push_back({keyColumns_.back(), value});
  }

  Exprs inputValues = keys;
  for (const PendingAggregate& aggregate : pending.aggregates) {
    inputValues.push_back(aggregate.call.filter);
    std::ranges::copy(aggregate.call.function.arguments, std::back_inserter(inputValues));
  }
  plan_ = joinSubqueries(input, inputValues, pending.subqueries, context);
  std::erase_if(pending.subqueries, [&](const PendingSubquery& each) { return repeated.contains(each.result.id); });
  ungrouped_.insert(repeated.begin(), repeated.end());
  if (!sets.empty()) {
    std::vector<std::vector<bool>> members(sets.size(), std::vector<bool>(keys_.size()));
    for (size_t set = 0; set < sets.size(); ++set) {
      for (const size_t key : sets[set]) members[set][positionOfKey_.at(forms_.of(keys[key]))] = true;
    }
    plan_ = expandSets(plan_, members, pending.groupings);
  }
  plan_ = aggregateWithDistinct(plan_, keys_, pending.aggregates, context);
}

/// A subquery that is written both in a key and elsewhere is bound twice. This makes the other results synonyms of the
/// key's, and returns those that read the input's rows, and so cannot be computed for the groups.
ColumnSet Grouping::matchRepeatedSubqueries(const Exprs& keys, const std::vector<PendingSubquery>& subqueries) {
  ColumnSet readByKeys;
  for (const ExprPtr& key : keys) collectColumns(key, readByKeys);
  ColumnSet matched;
  ColumnSet repeated;
  for (const PendingSubquery& inKey : subqueries) {
    if (!readByKeys.contains(inKey.result.id) || matched.contains(inKey.result.id)) continue;
    const ColumnSet outerColumns = inKey.outerColumns();
    for (const PendingSubquery& other : subqueries) {
      if (&other == &inKey || other.text != inKey.text || other.outerColumns() != outerColumns) continue;
      forms_.addSynonym(other.result.id, inKey.result.ref());
      matched.insert(other.result.id);
      if (!outerColumns.empty()) repeated.insert(other.result.id);
    }
  }
  return repeated;
}

/// The positions of the keys that a call of grouping() or grouping_id() asks about.
std::vector<size_t> Grouping::keysOf(const PendingGrouping& grouping) const {
  std::vector<size_t> positions;
  for (size_t key = 0; grouping.arguments.empty() && key < keyColumns_.size(); ++key) positions.push_back(key);
  for (const ExprPtr& argument : grouping.arguments) {
    const auto key = positionOfKey_.find(forms_.of(argument));
    if (key == positionOfKey_.end())
      throw SqlError("the arguments of `{}` must be GROUP BY keys", grouping.column.name);
    positions.push_back(key->second);
  }
  return positions;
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
      for (const size_t key : keysOf(grouping)) bits = bits * 2 + (hasKey[key] ? 0 : 1);
      values.push_back(Expr::literal(Value::integer(bits, grouping.column.type)));
    }
    expand.valueLists.push_back(std::move(values));
  }
  keys_ = passThrough(expand.columns);
  return expand;
}

ExprPtr Grouping::readingKeys(const ExprPtr& expr) const {
  return rewriteExpr(expr, [&](const ExprPtr& part) {
    const auto key = part->is(ExprKind::Literal) ? positionOfKey_.end() : positionOfKey_.find(forms_.of(part));
    return key != positionOfKey_.end() ? keyColumns_[key->second].ref() : nullptr;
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
    throw SqlError(ErrorClass::MissingAggregation, "column `{}` is neither in GROUP BY nor inside an aggregate",
                   named != inputNames_.end() ? named->name : "?")
        .withHint("Add it to GROUP BY, or wrap it in first() or max() if any of its values will do.");
  }
}

}  // namespace osmia::engine

// count(DISTINCT x) GROUP BY k first groups by k and x, and then counts by k. So DISTINCT needs no operator of its own,
// and runs in parallel and spills as any grouping does. Other aggregates cross the first step as saved states. With
// several DISTINCT argument lists, each row is given once for each list, with the others NULL.

#include <algorithm>

#include "planner/binder/grouping.h"

namespace osmia::engine {
namespace {

/// A DISTINCT call's arguments, then its filter.
Exprs inputsOf(const AggregateCall& call) {
  Exprs inputs = call.function.arguments;
  inputs.push_back(call.filter);
  return inputs;
}

class DistinctPlanner {
 public:
  DistinctPlanner(const Plan& input, const Assignments& keys, PlanContext& context)
      : first_{input, keys}, second_{input}, context_(context) {
    for (const Assignment& key : keys) second_.keys.push_back({key.column, key.column.ref()});
  }

  Plan plan(const std::vector<PendingAggregate>& aggregates) {
    std::vector<std::optional<size_t>> listOfCall;
    for (const PendingAggregate& aggregate : aggregates) {
      AggregateCall& call = second_.calls.emplace_back(aggregate.call);
      listOfCall.push_back(aggregate.distinct ? std::optional(readFromList(call)) : std::nullopt);
      if (!aggregate.distinct) first_.calls.push_back(splitOffEarlierStep(call, context_));
    }
    if (lists_.size() == 1) {
      std::ranges::copy(lists_[0].columns, std::back_inserter(first_.keys));
    } else {
      const ExprPtr listNumber = expandLists();
      const auto keepToList = [&](AggregateCall& call, size_t list) {
        call.filter =
            Expr::conjunction({context_.call("=", {listNumber, Expr::literal(Value::integer(list))}), call.filter});
      };
      for (AggregateCall& call : first_.calls) keepToList(call, 0);
      for (size_t i = 0; i < aggregates.size(); ++i) keepToList(second_.calls[i], listOfCall[i].value_or(0));
    }
    // Without any key, the first step would make up a row for an empty input.
    if (first_.keys.empty())
      first_.keys.push_back({context_.newColumn(TypeKind::Boolean, "all"), booleanLiteral(true)});
    second_.input = first_;
    return second_;
  }

 private:
  struct ArgumentList {
    Exprs inputs;
    Assignments columns;  ///< For the inputs that are not constant.
  };

  /// Makes the call read its inputs from the first step, and returns the number of their list.
  size_t readFromList(AggregateCall& call) {
    const Exprs inputs = inputsOf(call);
    auto list = std::ranges::find_if(
        lists_, [&](const ArgumentList& known) { return std::ranges::equal(known.inputs, inputs, SameExpr()); });
    if (list == lists_.end()) {
      list = lists_.insert(list, {inputs});
      for (const ExprPtr& input : inputs) {
        if (!input->is(ExprKind::Literal))
          list->columns.push_back({context_.newColumn(input->type(), "distinct"), input});
      }
    }
    auto column = list->columns.begin();
    const auto read = [&](ExprPtr& input) { input = input->is(ExprKind::Literal) ? input : (column++)->column.ref(); };
    std::ranges::for_each(call.function.arguments, read);
    read(call.filter);
    return list - lists_.begin();
  }

  /// Returns the column that tells the copies of a row apart.
  ExprPtr expandLists() {
    Expand expand{.input = first_.input, .columns = {context_.newColumn(TypeKind::Int, "distinct_list")}};
    for (size_t copy = 0; copy < lists_.size(); ++copy) {
      Exprs& values = expand.valueLists.emplace_back(Exprs{Expr::literal(Value::integer(copy))});
      for (const Assignment& input : lists_[copy].columns) expand.columns.push_back(input.column);
      for (size_t list = 0; list < lists_.size(); ++list) {
        for (const Assignment& input : lists_[list].columns)
          values.push_back(list == copy ? input.value : nullLiteral(input.column.type));
      }
    }
    std::ranges::copy(passThrough(expand.columns), std::back_inserter(first_.keys));
    first_.input = expand;
    return expand.columns[0].ref();
  }

  Aggregate first_;
  Aggregate second_;
  PlanContext& context_;
  std::vector<ArgumentList> lists_;
};

}  // namespace

Plan aggregateWithDistinct(const Plan& input, const Assignments& keys, const std::vector<PendingAggregate>& aggregates,
                           PlanContext& context) {
  if (std::ranges::any_of(aggregates, &PendingAggregate::distinct)) {
    return DistinctPlanner(input, keys, context).plan(aggregates);
  }
  Aggregate plain{input, keys};
  for (const PendingAggregate& aggregate : aggregates) plain.calls.push_back(aggregate.call);
  return plain;
}

}  // namespace osmia::engine

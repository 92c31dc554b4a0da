// All look-ups in one JSON value, in whatever operators they stand, become one pass over each document. The pass
// goes below the lowest operator that needs it, and its results travel up as columns.

#include <algorithm>
#include <utility>

#include "functions/collection/access.h"
#include "functions/json/shared_pass.h"
#include "planner/optimizer/rules.h"

namespace osmia::engine {
namespace {

/// Distinct look-ups, in the order that they were met.
class Lookups {
 public:
  void add(const ExprPtr& lookup) {
    if (known_.emplace(lookup, true).second) list_.push_back(lookup);
  }

  void addAllIn(const ExprPtr& expr) {
    visitExpr(expr, [&](const ExprPtr& part) {
      if (!isJsonLookup(*part) || !part->isDeterministic()) return true;
      addAllIn(part->operand(0));  // First, so that its pass is there when this one's needs it.
      add(part);
      return false;
    });
  }

  const Exprs& list() const { return list_; }

 private:
  Exprs list_;
  ExprMap<bool> known_;
};

class PassPlanner {
 public:
  explicit PassPlanner(PlanContext& context) : context_(context) {}

  /// `above` are the look-ups that operators above would like from this plan. Those that it provides are added to
  /// `provided`.
  Plan plan(const Plan& node, const Exprs& above, ExprMap<Column>& provided) {
    Lookups own;
    for (const ExprPtr& expr : node.expressions()) own.addAllIn(expr);
    Lookups wanted = own;
    const Exprs passing = passingThrough(node, above);
    // Below a Project, a document goes by its definition.
    const auto definitions = node.as<Project>() != nullptr && !passing.empty()
                                 ? definitionsOf(node.as<Project>()->assignments)
                                 : definitionsOf({});
    Exprs below;
    for (const ExprPtr& lookup : passing) wanted.add(below.emplace_back(substituteColumns(lookup, definitions)));

    ExprMap<Column> available;
    Plan result = node.mapInputs([&](const Plan& input) {
      const ColumnSet columns = wanted.list().empty() ? ColumnSet() : input.columnIds();
      Exprs fromInput = wanted.list();
      std::erase_if(fromInput,
                    [&](const ExprPtr& lookup) { return !readsOnly(lookup, columns) || !readsAny(lookup, columns); });
      return addPasses(plan(input, fromInput, available), own.list(), fromInput, available);
    });
    if (available.empty()) return result;
    result = result.mapExpressions([&](const ExprPtr& expr) { return readingAvailable(expr, available); });
    Columns handedUp;
    ColumnSet present = result.columnIds();
    for (size_t i = 0; i < passing.size(); ++i) {
      if (!available.contains(below[i])) continue;
      const Column& column = provided[passing[i]] = available.at(below[i]);
      if (present.insert(column.id).second) handedUp.push_back(column);
    }
    if (result.as<Project>() == nullptr) return result;
    Project project = *result.as<Project>();
    std::ranges::copy(passThrough(handedUp), std::back_inserter(project.assignments));
    return project;
  }

 private:
  /// The look-ups of operators above that may be computed below this one.
  static Exprs passingThrough(const Plan& node, Exprs above) {
    if (node.as<Aggregate>() != nullptr || node.as<UnionAll>() != nullptr || node.as<Share>() != nullptr) return {};
    // An outer join pads a result with NULL, which is what a padded column gives too, but not every expression.
    if (const auto* join = node.as<Join>(); join != nullptr && join->kind != JoinKind::Inner) {
      std::erase_if(above, [](const ExprPtr& lookup) { return !lookup->operand(0)->is(ExprKind::Column); });
    }
    return above;
  }

  /// A pass for each document that this operator looks into, if there are several look-ups in it altogether.
  Plan addPasses(Plan input, const Exprs& own, const Exprs& wanted, ExprMap<Column>& available) {
    ExprMap<Exprs> lookupsInDocument;
    for (const ExprPtr& lookup : wanted) {
      if (!available.contains(lookup)) lookupsInDocument[lookup->operand(0)].push_back(lookup);
    }
    for (const ExprPtr& first : own) {
      const Exprs lookups = std::exchange(lookupsInDocument[first->operand(0)], {});
      if (lookups.size() < 2) continue;
      const Assignment pass =
          context_.assign(makeSharedJsonPass(readingAvailable(first->operand(0), available), lookups), "json");
      Assignments fields;
      for (const ExprPtr& lookup : lookups) {
        fields.push_back(
            context_.assign(makeFieldAccess(pass.column.ref(), fields.size()), fmt::format("json_{}", ++resultCount_)));
        available[lookup] = fields.back().column;
      }
      input = extended(extended(input, {pass}), fields);
    }
    return input;
  }

  static ExprPtr readingAvailable(const ExprPtr& expr, const ExprMap<Column>& available) {
    return rewriteExpr(
        expr, [&](const ExprPtr& part) { return available.contains(part) ? available.at(part).ref() : nullptr; });
  }

  PlanContext& context_;
  size_t resultCount_ = 0;
};

}  // namespace

Plan shareJsonPasses(const Plan& plan, RuleContext& context) {
  ExprMap<Column> provided;
  return PassPlanner(context.plans).plan(plan, {}, provided);
}

}  // namespace osmia::engine

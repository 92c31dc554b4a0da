// UPDATE, DELETE and MERGE.

#include "parser/ast_builder.h"

namespace osmia::engine {
namespace {

using Clause = ast::ChangeRows::Clause;
using Verb = ast::ChangeRows::Verb;
using When = ast::ChangeRows::When;

/// A clause that follows one of its kind without a condition could never apply, which is a slip.
void checkAllCanApply(const std::vector<Clause>& clauses) {
  for (auto clause = clauses.begin(); clause != clauses.end(); ++clause) {
    for (auto earlier = clauses.begin(); earlier != clause; ++earlier) {
      if (earlier->when == clause->when && !earlier->condition)
        throw SqlError(clause->span, "this WHEN can never apply, since an earlier one of its kind has no condition");
    }
  }
}

}  // namespace

std::vector<ast::ChangeRows::Assignment> AstBuilder::assignments(Grammar::AssignmentsContext* tree) {
  std::vector<ast::ChangeRows::Assignment> list;
  for (auto* each : tree->assignment())
    list.push_back({names(each->columnPath()->name()), expression(each->expression())});
  return list;
}

Clause AstBuilder::mergeClause(Grammar::MergeClauseContext* tree) {
  Clause clause{.when = When::Matched, .takesAllFromSource = tree->STAR() != nullptr, .span = spanOf(tree)};
  if (tree->NOT() != nullptr) clause.when = tree->SOURCE() != nullptr ? When::NotMatchedBySource : When::NotMatched;
  if (tree->condition != nullptr) clause.condition = expression(tree->condition);
  clause.verb = tree->DELETE() != nullptr ? Verb::Delete : tree->UPDATE() != nullptr ? Verb::Update : Verb::Insert;
  if ((clause.verb == Verb::Insert) != (clause.when == When::NotMatched))
    throw SqlError(clause.span, "WHEN NOT MATCHED takes INSERT, and the other clauses take UPDATE or DELETE");
  if (clause.takesAllFromSource && clause.when == When::NotMatchedBySource)
    throw SqlError(clause.span, "`*` needs a row of the source, and this clause has none");
  if (tree->assignments() != nullptr) clause.assignments = assignments(tree->assignments());
  if (tree->expressions() == nullptr) return clause;

  const ast::Exprs values = expressions(tree->expressions());
  const auto columns = tree->columnPath();
  if (!columns.empty() && columns.size() != values.size())
    throw SqlError(ErrorClass::InsertColumnArityMismatch, clause.span, "INSERT names {} column(s), but has {} value(s)",
                   columns.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i)
    clause.assignments.push_back({columns.empty() ? ast::Names() : names(columns[i]->name()), values[i]});
  return clause;
}

ast::ChangeRows AstBuilder::changeRows(Grammar::RowChangeContext* tree, Grammar::WithClauseContext* with) {
  ast::ChangeRows change{.with = addCommonTables({}, with)->with, .table = qualifiedName(tree->qualifiedName())};
  if (tree->name() != nullptr) change.alias = name(tree->name()).text;
  if (tree->alias() != nullptr) change.alias = name(tree->alias()).text;
  if (tree->MERGE() != nullptr) {
    change.source = relationPrimary(tree->relationPrimary());
    change.on = expression(tree->expression());
    for (auto* clause : tree->mergeClause()) change.clauses.push_back(mergeClause(clause));
    checkAllCanApply(change.clauses);
    return change;
  }
  Clause& only =
      change.clauses.emplace_back(Clause{.when = When::NotMatchedBySource, .verb = Verb::Delete, .span = spanOf(tree)});
  if (tree->expression() != nullptr) only.condition = expression(tree->expression());
  if (tree->UPDATE() != nullptr) {
    only.verb = Verb::Update;
    only.assignments = assignments(tree->assignments());
  }
  return change;
}

}  // namespace osmia::engine

// WITH and LIMIT.

#include <algorithm>
#include <utility>

#include "core/base/ascii.h"
#include "functions/collection/map_order.h"
#include "functions/expression/evaluator.h"
#include "planner/binder/decorrelate.h"
#include "planner/binder/expression_binder.h"
#include "planner/binder/select_binder.h"
#include "planner/optimizer/estimates.h"

namespace osmia::engine {
namespace {

/// An aggregate is dear to repeat and small to keep, and rand() must give each use the same rows. Anything else is
/// better bound afresh for each use, where that use's filters can reach it.
bool isWorthSharing(const Plan& plan) {
  const auto isDearOrRandom = [](const Plan& node) {
    return node.as<Aggregate>() != nullptr || !std::ranges::all_of(node.expressions(), &Expr::isDeterministic);
  };
  return anyNode(plan, isDearOrRandom) && freeColumns(plan).empty();
}

/// Puts a shared plan in the place of its only scan.
Plan unshare(const Plan& plan, uint32_t id, const Plan& shared) {
  const auto* scan = plan.as<SharedScan>();
  if (scan == nullptr || scan->id != id)
    return plan.mapInputs([&](const Plan& input) { return unshare(input, id, shared); });
  Assignments assignments;
  for (size_t i = 0; i < scan->columns.size(); ++i) assignments.push_back({scan->columns[i], scan->sources[i].ref()});
  return Project{shared, std::move(assignments)};
}

}  // namespace

BoundRelation projectValues(const Plan& input, NamedValues values, PlanContext& context) {
  const ColumnSet available = input.columnIds();
  Assignments assignments;
  ExprMap<ExprPtr> columnOfValue;
  std::unordered_map<const Expr*, ExprPtr> columnOfRandom;
  for (NamedValue& named : values) {
    const ExprPtr value = named.value;
    ExprPtr& column = value->isDeterministic() ? columnOfValue[value] : columnOfRandom[value.get()];
    if (!column) {
      const bool keepsId = value->is(ExprKind::Column) && available.contains(value->id());
      assignments.push_back({{keepsId ? value->id() : context.newId(), value->type(), named.name}, value});
      column = assignments.back().column.ref();
    }
    named.value = column;
  }
  return {Project{input, std::move(assignments)}, std::move(values)};
}

BoundRelation distinctRows(BoundRelation rows, PlanContext& context) {
  const auto holdsMap = [](const NamedValue& column) { return !column.value->type().isOrderable(); };
  if (std::ranges::any_of(rows.columns, holdsMap)) {
    for (NamedValue& column : rows.columns) column.value = withSortedMaps(column.value);
    rows = projectValues(rows.plan, std::move(rows.columns), context);
  }
  rows.plan = Aggregate{rows.plan, passThrough(rows.plan.columns())};
  return rows;
}

Columns columnsOf(const NamedValues& plainColumns) {
  Columns columns;
  for (const NamedValue& named : plainColumns) columns.push_back({named.value->id(), named.value->type(), named.name});
  return columns;
}

void Binder::addCommonTables(const std::vector<ast::CommonTable>& with, const Scope* outer) {
  for (const ast::CommonTable& definition : with)
    commonTables_.push_back(std::make_shared<CommonTable>(CommonTable{&definition, outer}));
}

BoundRelation Binder::withCommonTables(const std::vector<ast::CommonTable>& with, const Scope* outer,
                                       const std::function<BoundRelation()>& bind) {
  const size_t tablesBefore = commonTables_.size();
  addCommonTables(with, outer);
  BoundRelation result = bind();
  for (; commonTables_.size() > tablesBefore; commonTables_.pop_back()) {
    const CommonTable& table = *commonTables_.back();
    if (!table.shared) continue;
    result.plan = table.uses == 1 ? unshare(result.plan, table.shareId, table.shared->plan)
                                  : Share{table.shareId, table.shared->plan, result.plan};
  }
  return result;
}

BoundRelation Binder::bindQuery(const ast::Query& query, const Scope* outer) {
  context_.statement().checkCancelled();
  BoundRelation result = withCommonTables(query.with, outer, [&] {
    BoundRelation body = locatingErrorsAt(query.span, [&] { return bindBody(query, outer); });
    body.plan = bindLimit(body.plan, query);
    return body;
  });
  for (NamedValue& column : result.columns) column.declaration = declarationOf(*column.value);
  return result;
}

BoundRelation Binder::bindBody(const ast::Query& query, const Scope* outer) {
  if (const auto* select = std::get_if<ast::Select>(&query.body)) return bindSelect(*this, *select, query, outer);
  const auto* operation = std::get_if<ast::SetOperation>(&query.body);
  return bindOrderBy(*this,
                     operation != nullptr ? bindSetOperation(*operation, outer)
                                          : bindQuery(*std::get<ast::QueryPtr>(query.body), outer),
                     query, outer);
}

std::optional<BoundRelation> Binder::bindCommonTable(const ast::QualifiedName& name) {
  const auto found = std::find_if(commonTables_.rbegin(), commonTables_.rend(), [&](const auto& table) {
    return name.database.empty() && equalsIgnoreCase(table->definition->name.text, name.name);
  });
  if (found == commonTables_.rend()) return std::nullopt;
  CommonTable& table = **found;
  if (!table.shared) {
    // Its body sees only the tables that were defined before it.
    auto all = std::exchange(commonTables_, {commonTables_.begin(), found.base() - 1});
    BoundRelation rows = bindQuery(*table.definition->query, table.outer);
    commonTables_ = std::move(all);
    renameColumns(rows.columns, table.definition->columns);
    for (NamedValue& column : rows.columns) column.table = name.name;
    if (!isWorthSharing(rows.plan)) return rows;
    table.shared = std::move(rows);
    table.shareId = context_.newId();
  }
  ++table.uses;
  SharedScan scan{.id = table.shareId,
                  .sources = columnsOf(table.shared->columns),
                  .estimatedRows = Estimator().rowsOf(table.shared->plan)};
  for (const Column& source : scan.sources) {
    scan.columns.push_back(context_.newColumn(source.type, source.name));
    inheritDeclaration(*scan.columns.back().ref(), *source.ref());
  }
  return BoundRelation{scan, namedValuesOf(scan.columns, name.name)};
}

Plan Binder::bindLimit(Plan plan, const ast::Query& query) {
  const auto rowCount = [&](const ast::ExprPtr& expr, std::string_view clause, uint64_t otherwise) -> uint64_t {
    if (!expr) return otherwise;
    const Value count = bindConstant(expr, clause);
    if (!count.type().isInteger() || count.isNull() || count.asInt64() < 0)
      throw SqlError(expr->span, "{} must be a whole number that is not negative", clause);
    return count.asInt64();
  };
  if (!query.limit && !query.offset) return plan;
  return Limit{std::move(plan), rowCount(query.offset, "OFFSET", 0), rowCount(query.limit, "LIMIT", Limit::kAll)};
}

Value Binder::bindConstant(const ast::ExprPtr& expr, std::string_view clause) {
  const NamedValues none;
  const Scope scope(none, nullptr);
  PendingParts pending;
  const ExprPtr value = ExpressionBinder(*this, scope, pending, {.name = clause}).bind(expr);
  if (!pending.subqueries.empty()) throw SqlError(expr->span, "a subquery cannot stand in {}", clause);
  return locatingErrorsAt(expr->span, [&] { return evaluateConstant(value, context_.statement()); });
}

void Binder::expandDefinition(const std::string& description, Span span, const std::function<void()>& bind) {
  constexpr size_t kDeepestDefinition = 100;
  if (std::ranges::find(expanding_, description) != expanding_.end())
    throw SqlError(span, "{} is recursive: it is defined by itself", description);
  if (expanding_.size() == kDeepestDefinition)
    throw SqlError(ErrorClass::LimitExceeded, span, "views and functions are nested more than {} deep",
                   kDeepestDefinition);
  expanding_.push_back(description);
  auto commonTables = std::exchange(commonTables_, {});
  try {
    bind();
  } catch (const SqlError& error) {
    throw SqlError(span, "in {}: {}", description, error.what()).causedBy(error).withHint(error.hint());
  }
  commonTables_ = std::move(commonTables);
  expanding_.pop_back();
}

}  // namespace osmia::engine

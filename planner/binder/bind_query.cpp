// WITH, set operations and LIMIT.

#include <algorithm>
#include <utility>

#include "core/base/ascii.h"
#include "core/types/coercion.h"
#include "functions/expression/evaluator.h"
#include "planner/binder/decorrelate.h"
#include "planner/binder/expression_binder.h"
#include "planner/binder/select_binder.h"
#include "planner/optimizer/estimates.h"

namespace osmia::engine {
namespace {

using SetKind = ast::SetOperation::Kind;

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

/// Numbers the copies of each row 1, 2, 3, ..., so that INTERSECT ALL and EXCEPT ALL can pair them off.
void numberDuplicates(BoundRelation& rows, PlanContext& context) {
  const WindowCall copy{WindowCall::Kind::RowNumber, context.newColumn(TypeKind::Int, "copy"), {.name = "row_number"}};
  rows.plan = Window{rows.plan, valuesOf(passThrough(columnsOf(rows.columns))), {}, {copy}};
  rows.columns.push_back({"copy", copy.column.ref()});
}

BoundRelation keepMatching(BoundRelation left, BoundRelation right, JoinKind kind, bool all, PlanContext& context) {
  const NamedValues output = left.columns;
  if (all) {
    numberDuplicates(left, context);
    numberDuplicates(right, context);
  }
  Exprs equalities;
  for (size_t i = 0; i < left.columns.size(); ++i)
    equalities.push_back(context.call("<=>", {left.columns[i].value, right.columns[i].value}));
  return projectValues(Join{kind, left.plan, right.plan, Expr::conjunction(equalities)}, output, context);
}

BoundRelation unionAll(const std::vector<BoundRelation>& inputs, PlanContext& context) {
  UnionAll all;
  for (const NamedValue& column : inputs[0].columns)
    all.columns.push_back(context.newColumn(column.value->type(), column.name));
  for (const BoundRelation& input : inputs) {
    all.inputs.push_back(input.plan);
    all.sources.push_back(columnsOf(input.columns));
  }
  return {all, namedValuesOf(all.columns)};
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

Columns columnsOf(const NamedValues& plainColumns) {
  Columns columns;
  for (const NamedValue& named : plainColumns) columns.push_back({named.value->id(), named.value->type(), named.name});
  return columns;
}

BoundRelation Binder::bindQuery(const ast::Query& query, const Scope* outer) {
  context_.statement().checkCancelled();
  const size_t tablesBefore = commonTables_.size();
  for (const ast::CommonTable& definition : query.with)
    commonTables_.push_back(std::make_shared<CommonTable>(CommonTable{&definition, outer}));
  BoundRelation result = locatingErrorsAt(query.span, [&] { return bindBody(query, outer); });
  result.plan = bindLimit(result.plan, query);
  for (; commonTables_.size() > tablesBefore; commonTables_.pop_back()) {
    const CommonTable& table = *commonTables_.back();
    if (!table.shared) continue;
    result.plan = table.uses == 1 ? unshare(result.plan, table.shareId, table.shared->plan)
                                  : Share{table.shareId, table.shared->plan, result.plan};
  }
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
  for (const Column& source : scan.sources) scan.columns.push_back(context_.newColumn(source.type, source.name));
  return BoundRelation{scan, namedValuesOf(scan.columns, name.name)};
}

BoundRelation Binder::bindSetOperation(const ast::SetOperation& operation, const Scope* outer) {
  const std::string_view keyword = operation.kind == SetKind::Union       ? "UNION"
                                   : operation.kind == SetKind::Intersect ? "INTERSECT"
                                                                          : "EXCEPT";
  std::vector<BoundRelation> inputs;
  std::vector<Type> types;
  for (const ast::QueryPtr& query : operation.inputs) {
    const NamedValues& columns = inputs.emplace_back(bindQuery(*query, outer)).columns;
    types.resize(inputs[0].columns.size());
    if (columns.size() != types.size())
      throw SqlError(query->span, "this side of {} has {} column(s), but the first has {}", keyword, columns.size(),
                     types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      const std::optional<Type> common = commonType(types[i], columns[i].value->type());
      if (!common)
        throw SqlError(query->span, "column {} of {} is {} here, but {} before", i + 1, keyword,
                       columns[i].value->type().toString(), types[i].toString());
      types[i] = *common;
    }
  }
  for (BoundRelation& input : inputs) {
    for (size_t i = 0; i < types.size(); ++i) input.columns[i].value = context_.cast(input.columns[i].value, types[i]);
    input = projectValues(input.plan, input.columns, context_);
  }
  BoundRelation result = operation.kind == SetKind::Union ? unionAll(inputs, context_) : inputs[0];
  for (size_t i = 1; operation.kind != SetKind::Union && i < inputs.size(); ++i) {
    result = keepMatching(result, inputs[i], operation.kind == SetKind::Intersect ? JoinKind::Semi : JoinKind::Anti,
                          operation.all, context_);
  }
  if (!operation.all) result.plan = Aggregate{result.plan, passThrough(result.plan.columns())};
  return result;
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
    throw SqlError(span, "views and functions are nested more than {} deep", kDeepestDefinition);
  expanding_.push_back(description);
  auto commonTables = std::exchange(commonTables_, {});
  try {
    bind();
  } catch (const SqlError& error) {
    throw SqlError(span, "in {}: {}", description, error.what()).withHint(error.hint());
  }
  commonTables_ = std::move(commonTables);
  expanding_.pop_back();
}

}  // namespace osmia::engine

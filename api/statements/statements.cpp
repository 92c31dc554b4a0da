#include "api/statements/statements.h"

#include "core/base/ascii.h"
#include "executor/executor.h"
#include "parser/passwords.h"
#include "parser/script.h"
#include "planner/optimizer/optimizer.h"
#include "planner/plan/explain.h"

namespace osmia::engine {
namespace {

void run(const ast::Accepted& /*accepted*/, StatementScope& /*scope*/) {}

void run(const ast::Source& /*source*/, StatementScope& /*scope*/) {
  throw SqlError(ErrorClass::UnsupportedFeature, "SOURCE cannot be prepared or explained");
}

BoundQueries bindQueriesOf(const ast::Statement& statement, StatementScope& scope) {
  if (const auto* insert = std::get_if<ast::Insert>(&statement.node)) return bindQueries(*insert, scope);
  if (const auto* change = std::get_if<ast::ChangeRows>(&statement.node))
    return {.queries = {bindRows(*change, scope)}};
  ast::QueryPtr query;
  if (const auto* plain = std::get_if<ast::QueryPtr>(&statement.node)) query = *plain;
  if (const auto* create = std::get_if<ast::CreateTable>(&statement.node)) query = create->query;
  if (!query) throw SqlError("EXPLAIN needs a query, or a statement that holds one or changes rows");
  return {.queries = {scope.binder().bindQuery(*query)}};
}

template <typename... Kinds>
bool isOneOf(const ast::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement.node) || ...);
}

std::string headingOf(const NamedValue& column, const StatementContext& context) {
  constexpr std::string_view kQualifies = "hive.resultset.use.unique.column.names";
  const bool isHive = context.isHiveDialect();
  const bool isQualified =
      !column.starredTable.empty() && (context.setting(kQualifies) ? context.isOn(kQualifies) : isHive);
  const std::string heading = isQualified ? column.starredTable + "." + column.name : column.name;
  return isHive ? toLowerAscii(heading) : heading;
}

std::vector<std::string> settingRow(const std::string& key, const std::string& value) {
  return {key, isSecretKey(key) ? "********" : hidePasswords(value)};
}

}  // namespace

void runStatement(const ast::Statement& statement, StatementScope& scope) {
  if (scope.context().guest() != nullptr) checkGuestMayRun(statement, scope);
  return scope.context().isDryRun() ? checkStatement(statement, scope) : runAndCommit(statement, scope);
}

void runAndCommit(const ast::Statement& statement, StatementScope& scope) {
  std::visit([&](const auto& node) { run(node, scope); }, statement.node);
  scope.commit();
}

bool changesAnything(const ast::Statement& statement) {
  return !isOneOf<ast::Accepted, ast::QueryPtr, ast::Explain, ast::Show, ast::Use, ast::Set, ast::Reset, ast::Source,
                  ast::AddLibrary, ast::AddResources>(statement);
}

Plan optimized(const BoundRelation& rows, StatementScope& scope) {
  const std::vector<ColumnId> wanted = idsOf(columnsOf(rows.columns));
  return optimize(rows.plan, {wanted.begin(), wanted.end()}, scope.plans());
}

void outputText(const std::vector<std::string>& columnNames, const std::vector<std::vector<std::string>>& rows,
                StatementScope& scope) {
  Schema schema;
  Batch batch{.rowCount = rows.size()};
  for (const std::string& name : columnNames) {
    VectorBuilder column(TypeKind::String);
    for (const std::vector<std::string>& row : rows) column.appendString(row[schema.size()]);
    batch.columns.push_back(column.finish());
    schema.push_back({name, TypeKind::String});
  }
  scope.output().announce(schema, {});
  if (!rows.empty()) scope.output().deliver(std::move(batch));
}

void run(const ast::QueryPtr& query, StatementScope& scope) {
  const BoundRelation rows = scope.binder().bindQuery(*query);
  const Plan plan = optimized(rows, scope);
  Schema schema;
  std::vector<osmia::Declaration> declarations;
  for (const NamedValue& column : rows.columns) {
    schema.push_back({headingOf(column, scope.context()), column.value->type()});
    const auto& [charLength, varcharLength, comment] = column.declaration;
    declarations.push_back({charLength, varcharLength, comment});
  }
  scope.finishLookups();
  scope.output().announce(schema, std::move(declarations));
  if (scope.context().isDryRun()) return;
  streamRows(plan, columnsOf(rows.columns), scope.plans(),
             [&](Batch batch) { scope.output().deliver(std::move(batch)); });
}

/// It writes nothing: of an INSERT it shows, and with ANALYZE runs, only the query.
void run(const ast::Explain& explain, StatementScope& scope) {
  BoundQueries bound = bindQueriesOf(*explain.statement, scope);
  if (scope.context().isDryRun()) return;
  std::vector<Plan> plans;
  for (const BoundRelation& rows : bound.queries) plans.push_back(optimized(rows, scope));
  optimizeShared(bound.shared, plans, scope.plans());

  scope.finishLookups();
  PlanRunner runner(scope.plans(), true);
  std::vector<std::vector<std::string>> lines;
  const auto show = [&](const Plan& plan) {
    for (const std::string& line :
         explain.analyze ? runner.explainLast() : explainPlan(plan, [](const Plan&) { return ""; }))
      lines.push_back({line});
  };
  for (const SharedPlan& shared : bound.shared) {
    if (explain.analyze) runner.share(shared);
    lines.push_back({fmt::format("Shared #{}:", shared.id)});
    show(shared.plan);
  }
  for (size_t i = 0; i < plans.size(); ++i) {
    if (explain.analyze) runner.discard(plans[i], columnsOf(bound.queries[i].columns));
    show(plans[i]);
  }
  outputText({"plan"}, lines, scope);
}

void run(const ast::Use& use, StatementScope& scope) {
  const Address address{.database = toLowerAscii(use.database.text), .span = use.database.span};
  scope.database(address);
  scope.session().currentDatabase = address.database;
}

void run(const ast::Set& set, StatementScope& scope) {
  constexpr const char* kUndefined = "<undefined>";
  if (set.value) return scope.session().set(set.key, *set.value);
  std::vector<std::vector<std::string>> rows;
  if (set.key.empty()) {
    for (const auto& [key, value] : scope.session().settings()) rows.push_back(settingRow(key, value));
  } else {
    rows.push_back(settingRow(set.key, scope.session().lookUp(set.key).value_or(kUndefined)));
  }
  if (!scope.context().isHiveDialect()) return outputText({"key", "value"}, rows, scope);
  for (std::vector<std::string>& row : rows) row = {row[0] + (row[1] == kUndefined ? " is undefined" : "=" + row[1])};
  outputText({"set"}, rows, scope);
}

void run(const ast::Reset& reset, StatementScope& scope) { scope.session().reset(reset.key); }

}  // namespace osmia::engine

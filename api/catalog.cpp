#include "osmia/catalog.h"

#include <algorithm>

#include "api/public_access.h"
#include "api/session/statement_run.h"
#include "core/base/ascii.h"

namespace osmia {
namespace {

using engine::PublicAccess;
using engine::StatementScope;
using ObjectKind = engine::Catalog::ObjectKind;

void lookAtCatalog(Connection& connection, engine::StatementRun::Work look) {
  const std::shared_ptr<engine::Session>& session = PublicAccess::unwrap(connection);
  engine::StatementRun::start(session, engine::CancelWatch(*session), nullptr, std::move(look));
}

TableSummary summaryOf(const std::string& name, const engine::Table& table) {
  TableSummary summary{.name = name, .comment = table.comment};
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const engine::TableColumn& column = table.columns[i < table.shownOrder.size() ? table.shownOrder[i] : i];
    summary.columns.push_back({column.name, PublicAccess::wrap(column.type)});
    summary.declarations.push_back({column.charLength, column.varcharLength, column.comment});
  }
  return summary;
}

TableSummary summaryOf(const std::string& name, const engine::View& view) {
  TableSummary summary{name, true, view.comment, PublicAccess::wrap(view.columns)};
  for (const std::string& comment : view.columnComments) summary.declarations.push_back({.comment = comment});
  summary.declarations.resize(summary.columns.size());
  return summary;
}

}  // namespace

std::vector<std::string> listDatabases(Connection& connection) {
  std::vector<std::string> names;
  lookAtCatalog(connection, [&](StatementScope& scope) { names = scope.catalog(false).databaseNames(); });
  std::ranges::sort(names);
  return names;
}

std::vector<TableSummary> listTables(Connection& connection, std::string_view database, const NameFilter& isWanted) {
  const std::string home = engine::toLowerAscii(database.empty() ? engine::kDefaultDatabase : database);
  std::vector<TableSummary> tables;
  lookAtCatalog(connection, [&](StatementScope& scope) {
    engine::Catalog& catalog = scope.catalog(database.empty() || home == engine::kGlobalTemporary);
    // In a Metastore, another program may drop one meanwhile.
    for (const std::string& name : catalog.namesIn(home, ObjectKind::Table)) {
      scope.context().checkCancelled();
      if (const auto table = isWanted(name) ? catalog.findTable({home, name}) : nullptr)
        tables.push_back(summaryOf(name, *table));
    }
    for (const std::string& name : catalog.namesIn(home, ObjectKind::View)) {
      if (const engine::View* view = isWanted(name) ? catalog.findView({home, name}) : nullptr)
        tables.push_back(summaryOf(name, *view));
    }
  });
  std::ranges::sort(tables, {}, &TableSummary::name);
  return tables;
}

std::vector<FunctionSummary> listFunctions(Connection& connection, std::string_view database) {
  const std::string home = engine::toLowerAscii(database.empty() ? engine::kDefaultDatabase : database);
  std::vector<FunctionSummary> functions;
  lookAtCatalog(connection, [&](StatementScope& scope) {
    for (std::string& name : scope.catalog(database.empty()).namesIn(home, ObjectKind::Function))
      functions.push_back({std::move(name)});
    if (!database.empty()) return;
    for (const std::string& name : scope.functions().names())
      functions.push_back({name, scope.functions().find(name)->description.usageLine()});
  });
  std::ranges::sort(functions, {}, &FunctionSummary::name);
  return functions;
}

}  // namespace osmia

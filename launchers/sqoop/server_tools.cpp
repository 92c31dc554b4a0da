// sqoop eval, list-databases and list-tables, which move no rows.

#include <fmt/format.h>

#include <algorithm>

#include "launchers/sqoop/transfer.h"
#include "osmia/sql_text.h"
#include "repl/options.h"
#include "repl/output/display_text.h"

namespace osmia::launchers {
namespace {

/// Sqoop pads a column to the most characters that its type can have, up to 20.
size_t widthInEval(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Boolean: return 1;
    case TypeKind::TinyInt: return 4;
    case TypeKind::SmallInt: return 6;
    case TypeKind::Int: return 11;
    case TypeKind::Date: return 10;
    case TypeKind::Timestamp: return 19;
    default: return 20;
  }
}

void printAsEval(Result result) {
  const repl::Output output;
  std::string rule = "-";
  std::string header = "| ";
  for (const Field& column : result.columns()) {
    rule.append(widthInEval(column.type) + 3, '-');
    header += fmt::format("{:{}} | ", column.name, widthInEval(column.type));
  }
  output.write(fmt::format("{0}\n{1}\n{0}\n", rule, header));
  while (const std::optional<Batch> batch = result.next()) {
    std::string lines;
    for (size_t row = 0; row < batch->rowCount; ++row) {
      lines += "| ";
      for (const Column& column : batch->columns)
        lines += fmt::format("{:{}} | ", column.isNull(row) ? "(null)" : column.text(row), widthInEval(column.type()));
      lines += '\n';
    }
    output.write(lines);
  }
  output.write(rule + '\n');
}

}  // namespace

void evaluateOnServer(const Transfer& transfer) {
  const std::string sql = transfer.flags.required("query");
  const size_t start = std::min(sql.find_first_not_of(" \t\r\n("), sql.size());
  const std::string verb = repl::toLower(sql.substr(start, sql.find_first_of(" \t\r\n*", start) - start));
  if (verb == "show" || verb == "desc" || verb == "describe" || verb == "explain")
    throw repl::UsageError(fmt::format("sqoop eval does not support `{}`; query information_schema", verb));
  if (verb == "select" || verb == "with") {
    transfer.declare("", "tinyInt1isBit false, query " + quoteString(sql));
    return printAsEval(transfer.run("TABLE mysql_table"));
  }
  // A scan runs its session's first statement once, and nothing else runs it.
  transfer.declare("", "query 'SELECT 1 AS done', sessionInitStatement " + quoteString(sql));
  for (Result done = transfer.run("TABLE mysql_table"); done.next();) continue;
}

void listOnServer(const Transfer& transfer, bool listsTables) {
  const char* query = listsTables ? "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
                                  : "SELECT schema_name FROM information_schema.schemata";
  transfer.declare("", "query " + quoteString(query));
  Result names = transfer.run("SELECT * FROM mysql_table ORDER BY 1");
  while (const std::optional<Batch> batch = names.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) repl::Output().write(batch->columns[0].text(row) + '\n');
  }
}

}  // namespace osmia::launchers
